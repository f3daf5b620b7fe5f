/* The walk for a few targets, each alone. A warp would wait for memory a hundred times in a row, so here a
 * whole block serves one target, and takes about one round for each level of the tree. */
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "kernels/cuda/walk/walk.cuh"

namespace
{
constexpr int THREADS = 256, WIDE_STACK = 3072 /* see TF_STACK_CELLS */, LEAVES = 2 * THREADS;

struct sums {
    tf_target target;
    float variance;
    uint32_t p2p, m2p, selves;
};

__device__ sums join(sums a, const sums &b)
{
    TF_UNROLL
    for (int axis = 0; axis < 3; axis++)
        a.target.acceleration[axis] += b.target.acceleration[axis];
    a.target.psi += b.target.psi;
    return {a.target, a.variance + b.variance, a.p2p + b.p2p, a.m2p + b.m2p, a.selves + b.selves};
}

using block_scan = cub::BlockScan<uint32_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
using block_reduce = cub::BlockReduce<sums, THREADS>;

struct shared_memory {
    uint2 leaves[LEAVES]; /* that wait: the first body, and how many */
    block_scan::TempStorage scan;
    block_reduce::TempStorage reduce;
};

/* The target lies at the origin of its frame. */
template <tf_softening_kernel shape, bool has_lengths> struct walker {
    const tf_walk &walk;
    shared_memory &shared;
    uint32_t *const stack;
    const uint32_t index;
    const tf_frame frame;

    tf_softening softening = {};
    sums own = {};

    __device__ void add_leaves(uint32_t count)
    {
#pragma unroll 2
        for (uint32_t slot = threadIdx.x; slot < count * TF_MAX_LEAF_BODIES; slot += THREADS) {
            const uint2 leaf = shared.leaves[slot / TF_MAX_LEAF_BODIES];
            if (slot % TF_MAX_LEAF_BODIES >= leaf.y)
                continue;
            const uint32_t source = leaf.x + slot % TF_MAX_LEAF_BODIES;
            const tf_body body = tf_source_at(&walk.sources, source);
            const bool is_self = source == index && walk.targets.bodies == walk.sources.bodies;
            float y[3];
            TF_UNROLL
            for (int a = 0; a < 3; a++)
                y[a] = tf_source_offset(&walk, shape, &frame, body.position, a);
            const tf_softening of_pair =
                has_lengths
                    ? tf_softening_of(shape, TF_MAX(frame.softening, walk.sources.softenings[source]) *
                                                 frame.per_length)
                    : softening;
            if (body.mass > 0 && !is_self)
                tf_p2p(&own.target, shape, of_pair, y, static_cast<float>(body.mass * frame.per_mass), false);
            own.p2p++;
            own.selves += is_self;
        }
    }

    /* Returns whether the cell must be opened. A lone target needs no local expansion, so far cells act by
     * M2P. */
    __device__ bool visit(const tf_cell &cell)
    {
        if (cell.mass == 0 || (cell.bodies > 0 && cell.bodies <= TF_CHEAP_LEAF_BODIES))
            return cell.mass > 0;
        const tf_multipole multipole = tf_in_frame<shape>(cell, walk, frame);
        const tf_mac_result mac = tf_judge_cell<shape, has_lengths>(cell, multipole, walk, frame, softening);
        if (mac.is_beyond || (!mac.is_far && !mac.is_near))
            return !mac.is_beyond;
        tf_m2p(&own.target, tf_radial_between(own.target.position, multipole.position, shape, softening),
               &multipole);
        own.variance += mac.variance;
        own.m2p++;
        return false;
    }

    __device__ void walk_class(int source_class)
    {
        constexpr uint32_t one_leaf = 1 << 16; /* children and leaves are counted in one word */
        softening = tf_softening_in(&walk, &frame, shape, source_class);
        if (threadIdx.x == 0)
            stack[0] = static_cast<uint32_t>(source_class);
        __syncthreads();
        uint32_t leaves = 0;
        for (int top = 1; top > 0;) {
            const int popped = tf_cells_to_pop(top, WIDE_STACK, THREADS);
            top -= popped;
            uint32_t first = 0, children = 0, bodies = 0, before = 0, total = 0;
            if (static_cast<int>(threadIdx.x) < popped) {
                const tf_cell cell = tf_present_cell(walk, stack[top + threadIdx.x]);
                if (visit(cell)) {
                    first = cell.first;
                    children = cell.children;
                    bodies = cell.bodies;
                }
            }
            __syncthreads();
            block_scan(shared.scan).ExclusiveSum(bodies > 0 ? one_leaf : children, before, total);
            tf_write_run<8>(stack + top + before % one_leaf, first, children);
            if (bodies > 0)
                shared.leaves[leaves + before / one_leaf] = make_uint2(first, bodies);
            top += static_cast<int>(total % one_leaf);
            leaves += total / one_leaf;
            __syncthreads();
            if (top == 0 || leaves > LEAVES - THREADS) {
                add_leaves(leaves);
                leaves = 0;
            }
        }
    }

    __device__ void run()
    {
        for (int source_class = 0; source_class < walk.sources.classes.count; source_class++)
            walk_class(source_class);
        const sums all =
            block_reduce(shared.reduce).Reduce(own, [](const sums &a, const sums &b) { return join(a, b); });
        if (threadIdx.x > 0)
            return;
        const float *a = all.target.acceleration,
                    own_psi = all.selves > 0 ? 0 : tf_own_psi(&walk, shape, &frame, index);
        const tf_target_sums result = {{0, 0, 0}, {a[0], a[1], a[2]}, all.target.psi - own_psi, 0};
        tf_store_force(&walk, shape, &frame, index, &result,
                       tf_group_error(walk.opening, &frame, all.variance, nullptr));
        atomicAdd(&walk.report->p2p, 1ULL * all.p2p);
        atomicAdd(&walk.report->m2p, 1ULL * all.m2p);
    }
};

/* A deferred target has its part's scale, as in a group: by its own, a body of a tight pair would get a
 * coarse potential. It gets half the tolerance, which leaves it with the error of those in groups. */
template <tf_softening_kernel shape, bool has_lengths>
__device__ void walk_target(const tf_walk &walk, uint32_t k, bool is_deferred)
{
    __shared__ shared_memory shared;
    extern __shared__ uint32_t stack[];
    const uint32_t index = tf_target_index(&walk.targets, k);
    const tf_box box = tf_box_of(&walk.targets.bodies[index]);
    tf_force_scale scale = tf_no_scale();
    if (is_deferred)
        scale = tf_deferred_scale_at(walk, k);
    else
        tf_add_to_scale(&scale, &walk, index);
    tf_frame frame = tf_frame_of(&walk, &box, index, scale);
    frame.min_acceleration *= is_deferred ? 0.5F : 1;
    if (has_lengths)
        tf_take_softenings(&frame, tf_softening_range(&walk.targets, k, k + 1, 1));
    walker<shape, has_lengths>{walk, shared, stack, index, frame}.run();
}

template <tf_softening_kernel shape, bool has_lengths>
__global__ void __launch_bounds__(THREADS, 2) walk_alone(const __grid_constant__ tf_walk walk)
{
    const bool has_groups = walk.targets.group_begin;
    const uint32_t entries = has_groups ? walk.report->deferred : 0;
    if (has_groups && (entries > TF_FEW_DEFERRED || blockIdx.x >= entries * TF_GROUP_BODIES ||
                       walk.report->has_groups_left))
        return;
    const tf_deferred_part part =
        has_groups ? walk.deferred[blockIdx.x % entries] : tf_deferred_part{blockIdx.x, 1};
    if (const uint32_t k = has_groups ? blockIdx.x / entries : 0; k < part.count)
        walk_target<shape, has_lengths>(walk, part.first + k, has_groups);
}

} // namespace

tf_status tf_walk_alone(tf_device *device, const tf_walk *walk, tf_error *error)
{
    const unsigned blocks =
        walk->targets.group_begin ? TF_FEW_DEFERRED * TF_GROUP_BODIES : walk->targets.count;
    return tf_launch_walk(TF_INSTANCE_FOR(walk, walk_alone), device, blocks, THREADS,
                          tf_stack_bytes(walk, WIDE_STACK), walk, error);
}
