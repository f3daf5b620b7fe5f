/* The direct sum in float64. Lanes hold targets, and each adds its sources in the order of their rows. */
#include "kernels/physics/gravity/direct.h"

#include "kernels/cpu/direct_float.h"
#include "kernels/cpu/internal.h"
#include "kernels/physics/simd.h"

enum { WIDTH = TF_LANES };

typedef struct batch {
    alignas(64) double position[3][WIDTH];
    double softening[WIDTH], acceleration[3][WIDTH], psi[WIDTH];
    double self[WIDTH]; /* the target's index among the sources, as wide as the values that it selects */
} batch;

TF_INLINE void add_source(batch *restrict targets, tf_softening_kernel shape, tf_softening_kernel formula,
                          const double *softening, tf_body source, double index)
{
#pragma omp simd
    for (int lane = 0; lane < WIDTH; lane++) {
        const double dx = source.position[0] - targets->position[0][lane],
                     dy = source.position[1] - targets->position[1][lane];
        const double dz = source.position[2] - targets->position[2][lane];
        const double square = tf_direct_floor(shape, softening[lane]) + dx * dx + dy * dy + dz * dz;
        const tf_direct_pair pair =
            tf_direct_pair_at(formula, softening[lane], square, source.mass, targets->self[lane] == index);
        targets->acceleration[0][lane] += pair.a_over_r * dx;
        targets->acceleration[1][lane] += pair.a_over_r * dy;
        targets->acceleration[2][lane] += pair.a_over_r * dz;
        targets->psi[lane] += pair.psi;
    }
}

/* The spline costs five times as much as Newton's law, to which it comes beyond its support. */
TF_INLINE bool reaches_support(const batch *targets, const double *softening, tf_body source)
{
    double deepest = 0;
#pragma omp simd reduction(max : deepest)
    for (int lane = 0; lane < WIDTH; lane++) {
        const double dx = source.position[0] - targets->position[0][lane],
                     dy = source.position[1] - targets->position[1][lane];
        const double dz = source.position[2] - targets->position[2][lane],
                     support = TF_SPLINE_SUPPORT * softening[lane];
        deepest = TF_MAX(deepest, support * support - (dx * dx + dy * dy + dz * dz));
    }
    return deepest > 0;
}

TF_INLINE void add_class(batch *restrict targets, const tf_sources *sources, int source_class,
                         tf_softening_kernel shape)
{
    alignas(64) double softening[WIDTH];
    for (int lane = 0; lane < WIDTH; lane++)
        softening[lane] = TF_MAX(targets->softening[lane], sources->classes.softening[source_class]);
    for (uint32_t j = sources->classes.begin[source_class]; j < sources->classes.begin[source_class + 1];
         j++) {
        const tf_body source = sources->bodies[j];
        if (source.mass == 0)
            continue;
        for (int lane = 0; sources->softenings && lane < WIDTH; lane++)
            softening[lane] = TF_MAX(targets->softening[lane], sources->softenings[j]);
        if (shape == TF_SPLINE_KERNEL && reaches_support(targets, softening, source))
            add_source(targets, shape, TF_SPLINE_KERNEL, softening, source, j);
        else
            add_source(targets, shape, TF_PLUMMER_KERNEL, softening, source, j);
    }
}

/* In a box, where few sources are within the cutoff of any of the targets. */
static void add_short_range(batch *restrict targets, const tf_direct_sum *sum, uint32_t j, double length)
{
    const tf_body source = sum->sources.bodies[j];
    const tf_screening *screening = &sum->screening;
    const double box = sum->law.box, per_box = sum->law.per_box, per_cutoff = 1 / screening->cutoff;
    alignas(64) double d[3][WIDTH], square[WIDTH], u[WIDTH], value[WIDTH], slope[WIDTH];
    int within = 0;
#pragma omp simd reduction(+ : within)
    for (int lane = 0; lane < WIDTH; lane++) {
        square[lane] = value[lane] = slope[lane] = 0;
        TF_UNROLL
        for (int a = 0; a < 3; a++) {
            d[a][lane] = TF_NEAREST_IMAGE(source.position[a] - targets->position[a][lane], box, per_box);
            square[lane] += d[a][lane] * d[a][lane];
        }
        u[lane] = 1 - square[lane] * (per_cutoff * per_cutoff);
        within += !(u[lane] <= 0);
    }
    if (within == 0 || source.mass == 0)
        return;
    for (int term = screening->degree; term >= 0; term--) {
#pragma omp simd
        for (int lane = 0; lane < WIDTH; lane++)
            tf_horner_step(screening, term, u[lane], &value[lane], &slope[lane]);
    }
#pragma omp simd
    for (int lane = 0; lane < WIDTH; lane++) {
        const tf_direct_pair pair = tf_short_pair_at(
            TF_SPLINE_KERNEL, TF_MAX(targets->softening[lane], length), square[lane], source.mass,
            (targets->self[lane] == j) | (u[lane] <= 0), per_cutoff, value[lane], slope[lane]);
        TF_UNROLL
        for (int a = 0; a < 3; a++)
            targets->acceleration[a][lane] += pair.a_over_r * d[a][lane];
        targets->psi[lane] += pair.psi;
    }
}

/* For up to WIDTH targets, given by their numbers. */
static void sum_batch(const tf_direct_sum *sum, const uint32_t *numbers, uint32_t count)
{
    const tf_targets *all = &sum->targets;
    batch targets = {0};
    for (uint32_t lane = 0; lane < WIDTH; lane++) {
        const uint32_t index = tf_target_index(all, numbers[TF_MIN(lane, count - 1)]);
        for (int a = 0; a < 3; a++)
            targets.position[a][lane] = all->bodies[index].position[a];
        targets.softening[lane] = tf_length_of(&all->classes, all->softenings, index);
        targets.self[lane] = all->bodies == sum->sources.bodies ? (double)index : -1;
    }
    const tf_softening_classes *classes = &sum->sources.classes;
    for (int source_class = 0; source_class < classes->count; source_class++)
        if (TF_IS_SHORT(sum->law.shape))
            for (uint32_t j = classes->begin[source_class]; j < classes->begin[source_class + 1]; j++)
                add_short_range(&targets, sum, j, classes->softening[source_class]);
        else if (sum->law.shape == TF_PLUMMER_KERNEL)
            add_class(&targets, &sum->sources, source_class, TF_PLUMMER_KERNEL);
        else
            add_class(&targets, &sum->sources, source_class, TF_SPLINE_KERNEL);

    for (uint32_t lane = 0; lane < count; lane++) {
        tf_force *force = &sum->force[numbers[lane]];
        for (int a = 0; a < 3; a++)
            force->acceleration[a] = sum->law.G * targets.acceleration[a][lane];
        force->potential = -sum->law.G * targets.psi[lane];
        if (!tf_force_is_finite(force)) {
#pragma omp critical
            *sum->first_broken = TF_MIN(*sum->first_broken, tf_target_index(all, numbers[lane]));
        }
    }
}

static void sum_some(const tf_direct_sum *sum, uint32_t first, uint32_t count, bool tries_float32)
{
    const uint64_t left = tries_float32 ? tf_sum_in_float32(sum, first, count) : UINT64_MAX;
    uint32_t numbers[TF_FLOAT_TARGETS], listed = 0;
    for (uint32_t k = 0; k < count; k++)
        if (left >> k & 1)
            numbers[listed++] = first + k;
    for (uint32_t done = 0; done < listed; done += WIDTH)
        sum_batch(sum, numbers + done, TF_MIN(listed - done, WIDTH));
}

static size_t pairs_in(const tf_direct_sum *sum)
{
    return (size_t)sum->targets.count * sum->sources.classes.begin[sum->sources.classes.count];
}

tf_status TF_FOR_THIS_SIMD(tf_cpu_sum_directly)(tf_device *device, const tf_direct_sum *sum, tf_error *error)
{
    const bool tries_float32 =
        sum->round_off > 0 && pairs_in(sum) > 0 && !sum->sources.softenings && !TF_IS_SHORT(sum->law.shape);
    const uint32_t step = tries_float32 ? TF_FLOAT_TARGETS : WIDTH;
#pragma omp parallel for schedule(dynamic) num_threads(tf_threads_for(device, pairs_in(sum) / 8))
    for (uint32_t first = 0; first < sum->targets.count; first += step)
        sum_some(sum, first, TF_MIN(sum->targets.count - first, step), tries_float32);
    return TF_OK;
}
