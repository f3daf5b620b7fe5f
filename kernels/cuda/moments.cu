/* Moments: all leaves at once, with a thread for each, and then the other cells level by level. Most levels
 * are small, and take as long as one cell does, so there each child has a lane. */
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/cell_motions.h"

namespace cg = cooperative_groups;

namespace
{
constexpr int OCTANTS = 8;

__device__ cg::thread_block_tile<OCTANTS> lanes()
{
    return cg::tiled_partition<OCTANTS>(cg::this_thread_block());
}

__device__ double sum_of(double own)
{
    return cg::reduce(lanes(), own, cg::plus<double>());
}

template <typename Value> __device__ Value largest_of(Value own)
{
    return cg::reduce(lanes(), own, cg::greater<Value>());
}

/* Has eight lanes call sum(cell, its first child, how many), for each wanted cell that is no leaf. The last
 * level holds only leaves. */
template <typename IsWanted, typename Sum>
__device__ void from_the_leaves_up(const tf_tree &tree, IsWanted is_wanted, Sum sum)
{
    uint32_t end = tree.spans[tree.counts.cells - 1].level_begin;
    for (uint32_t begin = end > 0 ? tree.spans[end - 1].level_begin : 0; end > 0;) {
        const uint32_t next = begin > 0 ? tree.spans[begin - 1].level_begin : 0; /* is on its way meanwhile */
        /* The lanes look at eight cells at once, far apart, since those that need work come in runs. */
        const size_t teams = tf_threads() / OCTANTS;
        for (size_t first = begin + tf_thread() / OCTANTS; first < end; first += OCTANTS * teams) {
            const size_t own = first + lanes().thread_rank() * teams;
            const uint32_t children = own < end && is_wanted(own) ? tree.spans[own].children : 0,
                           first_child = children > 0 ? tree.cells[own].first : 0;
            for (unsigned left = lanes().ballot(children > 0); left != 0; left &= left - 1) {
                const int lane = __ffs(static_cast<int>(left)) - 1;
                sum(first + lane * teams, lanes().shfl(first_child, lane), lanes().shfl(children, lane));
            }
        }
        cg::this_grid().sync();
        end = begin;
        begin = next;
    }
}

/* As tf_sum_parts, of one part from each lane. */
__device__ tf_part join_parts(const tf_part &part)
{
    const int origin = TF_MAX(__ffs(static_cast<int>(lanes().ballot(part.mass > 0))) - 1, 0);
    tf_part whole = {.mass = sum_of(part.mass)};
    const double share = whole.mass > 0 ? part.mass / whole.mass : 0;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const double start = lanes().shfl(part.centre[a], origin);
        whole.centre[a] = start + sum_of(share * (part.centre[a] - start));
    }
    if (part.mass > 0)
        tf_add_part(&whole, &part, false);
    whole.radius = largest_of(whole.radius);
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        whole.square[a] = sum_of(whole.square[a]);
        whole.cross[a] = sum_of(whole.cross[a]);
    }
    return whole;
}

/* Likewise, as tf_make_cell_motion. */
__device__ tf_part_motion join_motions(const tf_part_motion &motion, const tf_part &part,
                                       const tf_part &whole)
{
    const double share = whole.mass > 0 ? part.mass / whole.mass : 0;
    tf_part_motion joined = {};
    double x[3];
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        joined.velocity[a] = sum_of(share * motion.velocity[a]);
        x[a] = part.centre[a] - whole.centre[a];
    }
    if (part.mass > 0)
        tf_add_part_motion(&joined, &motion, false, share, x);
    joined.spread = largest_of(joined.spread);
    TF_UNROLL
    for (int k = 0; k < 6; k++) {
        joined.mixed[k] = sum_of(joined.mixed[k]);
        joined.dispersion[k] = sum_of(joined.dispersion[k]);
    }
    return joined;
}

__global__ void sum_levels(const __grid_constant__ tf_tree tree)
{
    const uint32_t own = lanes().thread_rank();
    const auto sum = [&](size_t cell, uint32_t first, uint32_t children) {
        const tf_part whole =
            join_parts(own < children ? tf_part_at(&tree, nullptr, false, first + own) : tf_part{});
        if (own == 0)
            tree.cells[cell] = tf_cell_of(&tree, whole, false, first, children);
    };
    from_the_leaves_up(
        tree, [](size_t) { return true; }, sum);
}

__device__ void remeasure_leaf(const tf_remeasuring *work, size_t cell)
{
    if (tf_is_outdated(&work->lag, cell) && work->tree.spans[cell].children == 0)
        tf_remeasure(work, cell, true);
}

__global__ void remeasure_levels(const __grid_constant__ tf_remeasuring work)
{
    const tf_lag &lag = work.lag;
    const uint32_t own = lanes().thread_rank();
    const auto sum = [&](size_t index, uint32_t first, uint32_t children) {
        const uint32_t child = first + TF_MIN(own, children - 1);
        const uint32_t deepest = largest_of<uint32_t>(lag.deepest[child]);
        const tf_part_motion motion = tf_part_motion_at(&work, false, child);
        tf_part part = tf_part_at(&work.tree, &lag, false, child);
        part.mass = own < children ? part.mass : 0;
        const tf_part whole = join_parts(part);
        const tf_part_motion joined = join_motions(motion, part, whole);
        if (own > 0)
            return;
        const tf_cell cell = tf_cell_of(&work.tree, whole, false, first, children);
        work.tree.cells[index] = cell;
        lag.motions[index] = tf_motion_of_cell(&joined, &cell, lag.phase);
        lag.deepest[index] = static_cast<uint8_t>(deepest);
    };
    from_the_leaves_up(
        work.tree, [&](size_t cell) { return tf_is_outdated(&lag, cell); }, sum);
}

} // namespace

tf_status tf_cuda_sum_moments(tf_device *device, const tf_tree *tree, tf_error *error)
{
    TF_TRY(tf_for_each_row<tf_sum_leaf>(device, tree, tree->counts.cells, "summing moments", error));
    return tf_launch_together(sum_levels, device, tree, tree->counts.cells, "summing moments", error);
}

tf_status tf_cuda_remeasure(tf_device *device, const tf_remeasuring *work, tf_error *error)
{
    const size_t cells = work->tree.counts.cells;
    TF_TRY(tf_for_each_row<remeasure_leaf>(device, work, cells, "summing moments", error));
    return tf_launch_together(remeasure_levels, device, work, cells, "summing moments", error);
}
