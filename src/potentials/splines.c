#include "src/potentials/splines.h"

enum { VALUE, SLOPE, CURVATURE };

/* A knot's equation, with the factors of the one before, of itself and of the one after. */
typedef struct equation {
    double before, own, after, right;
} equation;

/* One piece beside a knot; all 0 if there is none. */
typedef struct piece {
    double per_width, secant;
} piece;

static piece piece_after(const double *grid, const tf_knot *knots, size_t count, size_t k)
{
    if (k >= count - 1) /* also before the first */
        return (piece){0};
    const double per_width = 1 / (grid[k + 1] - grid[k]);
    return (piece){per_width, (knots[k + 1].of_order[VALUE] - knots[k].of_order[VALUE]) * per_width};
}

/* The two sweeps of Thomas's algorithm, for the derivatives of one order. */
static void eliminate(equation e, tf_knot *knots, size_t k, int order, double *scratch)
{
    const double pivot = e.own - (k > 0 ? e.before * scratch[k - 1] : 0);
    scratch[k] = e.after / pivot;
    knots[k].of_order[order] = (e.right - (k > 0 ? e.before * knots[k - 1].of_order[order] : 0)) / pivot;
}

static void substitute(tf_knot *knots, size_t count, int order, const double *scratch)
{
    for (size_t k = count - 1; k-- > 0;)
        knots[k].of_order[order] -= scratch[k] * knots[k + 1].of_order[order];
}

void tf_fit_cubic(const double *grid, tf_knot *knots, size_t count, bool starts_level, double *scratch)
{
    for (size_t k = 0; k < count; k++) {
        const piece l = piece_after(grid, knots, count, k - 1), r = piece_after(grid, knots, count, k);
        const equation smooth = {l.per_width, 2 * (l.per_width + r.per_width), r.per_width,
                                 3 * (l.secant * l.per_width + r.secant * r.per_width)};
        eliminate(k == 0 && starts_level ? (equation){.own = 1} : smooth, knots, k, SLOPE, scratch);
    }
    substitute(knots, count, SLOPE, scratch);
    for (size_t k = 0; k + 1 < count; k++) {
        const piece r = piece_after(grid, knots, count, k);
        knots[k].of_order[CURVATURE] =
            (6 * r.secant - 4 * knots[k].of_order[SLOPE] - 2 * knots[k + 1].of_order[SLOPE]) * r.per_width;
    }
    knots[count - 1].of_order[CURVATURE] = 0;
}

/* The third derivative is continuous, and the fourth is 0 at the ends. */
void tf_fit_quintic(const double *grid, tf_knot *knots, size_t count, double *scratch)
{
    for (size_t k = 0; k < count; k++) {
        const piece l = piece_after(grid, knots, count, k - 1), r = piece_after(grid, knots, count, k);
        const double before = knots[k - (k > 0)].of_order[SLOPE], own = knots[k].of_order[SLOPE],
                     after = knots[k + (k + 1 < count)].of_order[SLOPE];
        const equation inner = {-l.per_width, 3 * (l.per_width + r.per_width), -r.per_width,
                                (20 * r.secant - 12 * own - 8 * after) * r.per_width * r.per_width -
                                    (20 * l.secant - 12 * own - 8 * before) * l.per_width * l.per_width},
                       first = {0, 3, -2, (30 * r.secant - 16 * own - 14 * after) * r.per_width},
                       last = {-2, 3, 0, -(30 * l.secant - 16 * own - 14 * before) * l.per_width};
        eliminate(k == 0 ? first : k + 1 == count ? last : inner, knots, k, CURVATURE, scratch);
    }
    substitute(knots, count, CURVATURE, scratch);
}

void tf_limit_slopes(const double *grid, tf_knot *knots, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        const double left = piece_after(grid, knots, count, k > 0 ? k - 1 : 0).secant,
                     right = piece_after(grid, knots, count, k + 1 < count ? k : k - 1).secant,
                     most = 3 * fmin(fabs(left), fabs(right));
        double *slope = &knots[k].of_order[SLOPE];
        *slope = fmin(fmax(*slope, left > 0 && right > 0 ? 0 : -most), left < 0 && right < 0 ? 0 : most);
    }
}
