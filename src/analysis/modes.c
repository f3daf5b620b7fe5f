/* The strength of an azimuthal mode, and its pattern speed from one moment, after Dehnen, Semczuk and
 * Schoenrich (2023). */
#include <complex.h>

#include "src/analysis/structure.h"

/* Thin annuli are summed over the ranks, and then joined into rings. Noise alone gives a ring of n bodies a
 * strength of 1 / sqrt(n). */
enum { PER_OCTAVE = 32, OCTAVES = 24, ANNULI = PER_OCTAVE * OCTAVES, MOST_RINGS = 40, ENOUGH_BODIES = 2000 };
static const double weakest = 0.1, widest_span = 10 * M_PI / 180, outskirts = 0.1;

typedef struct ring {
    double bodies, weight;
    double complex wave;
} ring;

typedef struct rings {
    ring annuli[ANNULI], joined[MOST_RINGS + 1];
    int first[MOST_RINGS + 2], count; /* each joined ring's first annulus */
    double size;
    int m;
} rings;

static double edge(const rings *all, double annulus)
{
    return annulus > 0 ? all->size * exp2(annulus / PER_OCTAVE - OCTAVES / 2.0) : 0;
}

static double strength_of(const ring *own)
{
    return own->weight > 0 ? cabs(own->wave) / own->weight : 0;
}

static double complex wave_at(const double x[3], double R, int m)
{
    double complex wave = 1;
    for (int k = 0; k < m; k++)
        wave *= x[0] / R + I * (x[1] / R);
    return wave;
}

static tf_status sum_annuli(rings *all, const tf_listed_bodies *disc, tf_error *error)
{
    for (size_t k = 0; k < disc->count; k++) {
        const tf_seen_body body = tf_see_body(disc, k);
        const double R = sqrt(body.x[0] * body.x[0] + body.x[1] * body.x[1]),
                     place = PER_OCTAVE * (log2(R / all->size) + OCTAVES / 2.0);
        ring *annulus = &all->annuli[(int)fmin(fmax(place, 0), ANNULI - 1)];
        annulus->bodies += body.weight > 0;
        annulus->weight += body.weight;
        annulus->wave += R > 0 ? body.weight * wave_at(body.x, R, all->m) : 0;
    }
    return tf_comm_sum_reals(disc->comm, (double *)all->annuli, sizeof all->annuli / (sizeof(double)), error);
}

/* The outskirts are left out, where a few clumps would pass for any mode. */
static void join_annuli(rings *all)
{
    double left = 0;
    for (int k = 0; k < ANNULI; k++)
        left += all->annuli[k].bodies;
    const double spare = outskirts * left, enough = fmax(left / MOST_RINGS, fmin(ENOUGH_BODIES, left / 2));
    for (int k = 0; k < ANNULI && left > spare; k++) {
        ring *own = &all->joined[all->count];
        *own = (ring){own->bodies + all->annuli[k].bodies, own->weight + all->annuli[k].weight,
                      own->wave + all->annuli[k].wave};
        if (own->bodies >= enough) {
            left -= own->bodies;
            all->first[++all->count] = k + 1;
        }
    }
}

/* From an annulus up to another. */
static double median_radius(const rings *all, int first, int end)
{
    double half = 0;
    for (int k = first; k < end; k++)
        half += all->annuli[k].bodies / 2;
    for (; half > all->annuli[first].bodies; first++)
        half -= all->annuli[first].bodies;
    return edge(all, first + 0.5);
}

/* Takes in the stronger neighbour while it has half the strength, and the phases stay together. */
static void grow_region(const rings *all, int strongest, int *first, int *last)
{
    const ring *best = &all->joined[strongest];
    double least = 0, most = 0;
    *first = *last = strongest;
    for (bool is_open[2] = {true, true}; is_open[0] || is_open[1];) {
        const double inner = is_open[0] && *first > 0 ? strength_of(&all->joined[*first - 1]) : -1,
                     outer = is_open[1] && *last + 1 < all->count ? strength_of(&all->joined[*last + 1]) : -1;
        if (fmax(inner, outer) < strength_of(best) / 2)
            return;
        const int side = outer > inner, next = side ? *last + 1 : *first - 1;
        const double phase = carg(all->joined[next].wave / best->wave) / all->m;
        is_open[side] = fmax(most, phase) - fmin(least, phase) < widest_span;
        if (is_open[side]) {
            least = fmin(least, phase);
            most = fmax(most, phase);
            *(side ? last : first) = next;
        }
    }
}

/* The window is smooth, and the bodies' flow through it counts. */
static tf_status follow_pattern(const rings *all, const tf_listed_bodies *disc, int first, int end,
                                tf_mode *mode, tf_error *error)
{
    const double inner = edge(all, first), outer = edge(all, end), middle = median_radius(all, first, end);
    double complex sums[2] = {0}; /* the wave, and its rate of change */
    for (size_t k = 0; k < disc->count; k++) {
        const tf_seen_body body = tf_see_body(disc, k);
        const double *x = body.x, *v = body.v, square = x[0] * x[0] + x[1] * x[1];
        if (square <= inner * inner || square >= outer * outer)
            continue;
        const double span = (square < middle * middle ? inner * inner : outer * outer) - middle * middle,
                     q = (square - middle * middle) / span;
        const double window = (1 - q) * (1 - q) * (1 + 2 * q),
                     rate = -12 * q * (1 - q) * (x[0] * v[0] + x[1] * v[1]) / span;
        const double complex wave = body.weight * wave_at(x, sqrt(square), all->m);
        sums[0] += window * wave;
        sums[1] += (rate + I * (all->m * window * (x[0] * v[1] - x[1] * v[0]) / square)) * wave;
    }
    TF_TRY(tf_comm_sum_reals(disc->comm, (double *)sums, 4, error));
    mode->phase = carg(sums[0]) / all->m * 180 / M_PI;
    mode->pattern_speed = cimag(sums[1] / sums[0]) / all->m;
    return TF_OK;
}

tf_status tf_measure_mode(const tf_listed_bodies *disc, int m, double size, tf_mode *mode, tf_error *error)
{
    rings all = {.size = size, .m = m};
    *mode = (tf_mode){0, NAN, NAN, NAN};
    TF_TRY(sum_annuli(&all, disc, error));
    join_annuli(&all);
    if (all.count == 0)
        return TF_OK;
    int strongest = 0, first = 0, last = 0;
    for (int k = 1; k < all.count; k++)
        strongest = strength_of(&all.joined[k]) > strength_of(&all.joined[strongest]) ? k : strongest;
    mode->strength = strength_of(&all.joined[strongest]);
    mode->radius = median_radius(&all, all.first[strongest], all.first[strongest + 1]);
    if (mode->strength < weakest)
        return TF_OK;
    grow_region(&all, strongest, &first, &last);
    return follow_pattern(&all, disc, all.first[first], all.first[last + 1], mode, error);
}
