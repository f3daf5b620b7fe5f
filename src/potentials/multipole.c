#include "src/potentials/multipole.h"

#include "src/potentials/splines.h"

/* A coefficient at one radius, with its slope over ln r. */
static tf_coefficient coefficient_at(const tf_multipole_input *input, size_t node, int l, int m)
{
    const size_t row = node * (size_t)(1 + (input->lmax + 1) * (input->lmax + 1)),
                 column = 1 + (size_t)l * (size_t)l + (size_t)(l + m);
    return (tf_coefficient){input->potential[row + column],
                            input->potential[row] * input->slope[row + column]};
}

static bool is_used(const tf_multipole_input *input, int l, int m)
{
    for (size_t node = 0; node < input->radii; node++)
        if (coefficient_at(input, node, l, m).value != 0 || coefficient_at(input, node, l, m).slope != 0)
            return true;
    return l == 0;
}

/* It makes the mean square 1, and has the sign (-1)^m. */
static double factor_of(int l, int m)
{
    double factor = sqrt((m > 0 ? 2 : 1) * (2 * l + 1) / (tgamma(l + m + 1) * tgamma(l - m + 1)));
    for (int k = 1; k <= m; k++)
        factor *= 1 - 2 * k;
    return factor;
}

/* Stores them unless `list` is NULL, and returns how many there are. */
static size_t list_harmonics(const tf_multipole_input *input, tf_harmonic *list)
{
    size_t count = 0;
    for (int order = 0; order <= input->lmax; order++)
        for (int l = order; l <= input->lmax; l++)
            for (int m = -order; m <= order; m += TF_MAX(2 * order, 1)) {
                if (list && is_used(input, l, m))
                    list[count] = (tf_harmonic){l, m, factor_of(l, order)};
                count += is_used(input, l, m);
            }
    return count;
}

size_t tf_multipole_bytes(const tf_multipole_input *input)
{
    return sizeof(tf_multipole_table) + input->radii * sizeof(double) +
           list_harmonics(input, NULL) * (sizeof(tf_harmonic) + input->radii * sizeof(tf_knot));
}

/* The last two nodes at one end. */
typedef struct end_of_grid {
    tf_coefficient last, inner;
    double step; /* in ln r, from the first to the second */
} end_of_grid;

/* Where a function changes its sign between two points; NaN if it does not. */
static double bisect(double (*function)(double, const void *), const void *context, double low, double high)
{
    const bool rises = function(low, context) < 0;
    if (rises == (function(high, context) < 0))
        return NAN;
    for (int round = 0; round < 100; round++) {
        const double middle = (low + high) / 2;
        *(rises == (function(middle, context) < 0) ? &low : &high) = middle;
    }
    return low;
}

static double excess_growth(double y, const void *wanted)
{
    return (y != 0 ? expm1(y) / y : 1) - *(const double *)wanted;
}

/* Fits W x^v + U x^s to the last value and slope, and to the value beside them. s is then held within bounds.
 */
static tf_asymptote fit_end(const end_of_grid *end, double v, double least, double most)
{
    const double f = end->last.value, bend = end->last.slope - v * f,
                 growth = (end->inner.value * exp(-v * end->step) - f) / (bend * end->step);
    if (!(growth > 0 && isfinite(growth)))
        return (tf_asymptote){f};
    double power = v + bisect(excess_growth, &growth, -2 / growth, 2 * log1p(growth) + 1) / end->step;
    power = end->step < 0 && power >= 0 ? -2 : power;
    power = fmin(fmax(power, least), most);
    if (fabs(power - v) < 1e-7)
        return (tf_asymptote){f, bend, .power = v};
    return (tf_asymptote){f - bend / (power - v), .other = bend / (power - v), .power = power};
}

/* W + U x^s + Q x^2, with both slopes and the last value. Returns Q. */
static double fit_core(const end_of_grid *end, double power, tf_asymptote *fit)
{
    const double square = exp(2 * end->step),
                 other = (end->inner.slope - end->last.slope * square) /
                         (power * (exp(power * end->step) - square)),
                 core = (end->last.slope - power * other) / 2;
    *fit = (tf_asymptote){end->last.value - other - core, .other = other, .power = power};
    return core;
}

static double core_misfit(double power, const void *context)
{
    const end_of_grid *end = context;
    tf_asymptote fit;
    const double core = fit_core(end, power, &fit);
    return fit.other * expm1(power * end->step) + core * expm1(2 * end->step) -
           (end->inner.value - end->last.value);
}

/* A core is kept if its density is positive at the first node. */
static void try_core(const end_of_grid *end, tf_multipole_table *table, tf_asymptote *monopole)
{
    tf_asymptote fit;
    const double power = bisect(core_misfit, end, 2 + 1e-6, 8), core = fit_core(end, power, &fit);
    if (core * (6 * core + power * (power + 1) * fit.other) > 0) {
        table->core = core;
        *monopole = fit;
    }
}

static void fit_ends(const tf_multipole_input *input, tf_multipole_table *table, tf_harmonic *harmonics)
{
    const double *grid = tf_log_radii_of(table);
    for (size_t k = 0; k < table->harmonics; k++)
        for (int is_outer = 0; is_outer < 2; is_outer++) {
            const size_t last = is_outer ? table->radii - 1 : 0, inner = is_outer ? last - 1 : 1;
            const int l = harmonics[k].l, m = harmonics[k].m;
            const end_of_grid end = {coefficient_at(input, last, l, m), coefficient_at(input, inner, l, m),
                                     grid[inner] - grid[last]};
            const double of_monopole = harmonics[0].ends[is_outer].power;
            harmonics[k].ends[is_outer] =
                is_outer ? fit_end(&end, -l - 1, -INFINITY, k > 0 ? of_monopole : INFINITY)
                         : fit_end(&end, l, k > 0 ? of_monopole : -INFINITY, INFINITY);
            if (k == 0 && !is_outer)
                try_core(&end, table, harmonics->ends);
        }
}

static void choose_scaling(const tf_multipole_input *input, tf_multipole_table *table)
{
    const tf_asymptote centre = tf_harmonics_of(table)->ends[0];
    bool has_bottom = centre.power > 0;
    table->is_scaled = true;
    for (size_t node = 0; node < table->radii; node++) {
        table->is_scaled = table->is_scaled && coefficient_at(input, node, 0, 0).value < 0;
        has_bottom = has_bottom && coefficient_at(input, node, 0, 0).value > centre.steady;
    }
    table->per_depth = table->is_scaled && has_bottom ? 1 / centre.steady : 0;
}

static tf_knot knot_at(const tf_multipole_input *input, const tf_multipole_table *table, size_t node,
                       const tf_harmonic *harmonic)
{
    const tf_coefficient f = coefficient_at(input, node, harmonic->l, harmonic->m),
                         monopole = coefficient_at(input, node, 0, 0);
    if (!table->is_scaled)
        return (tf_knot){{f.value, f.slope}};
    const double shallowness = table->per_depth - 1 / monopole.value, ratio = f.value / monopole.value;
    return harmonic->l == 0 ? (tf_knot){{log(shallowness), f.slope / (f.value * f.value * shallowness)}}
                            : (tf_knot){{ratio, (f.slope - ratio * monopole.slope) / monopole.value}};
}

void tf_make_multipole(const tf_multipole_input *input, tf_multipole_table *table)
{
    tf_harmonic *harmonics = (tf_harmonic *)(table + 1);
    *table = (tf_multipole_table){input->radii, list_harmonics(input, harmonics)};
    double *grid = (double *)(harmonics + table->harmonics), scratch[TF_MAX_GRID];
    tf_knot *knots = (tf_knot *)(grid + table->radii), line[TF_MAX_GRID];
    for (size_t node = 0; node < table->radii; node++)
        grid[node] = log(input->potential[node * (size_t)(1 + (input->lmax + 1) * (input->lmax + 1))]);
    fit_ends(input, table, harmonics);
    choose_scaling(input, table);
    for (size_t k = 0; k < table->harmonics; k++) {
        for (size_t node = 0; node < table->radii; node++)
            line[node] = knot_at(input, table, node, &harmonics[k]);
        tf_fit_quintic(grid, line, table->radii, scratch);
        for (size_t node = 0; node < table->radii; node++)
            knots[node * table->harmonics + k] = line[node];
    }
}
