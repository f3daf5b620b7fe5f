/* The first kernel of a walk on tensor cores: see records.cuh. */
#include "kernels/cuda/walk/records.cuh"
#include "kernels/cuda/walk/tensor_sum.cuh"
#include "kernels/cuda/walk/traversal.cuh"

namespace
{
constexpr uint32_t PART_WORK = 3750; /* for one warp of the plain walk: see tf_round */
constexpr uint32_t NO_TURN = UINT32_MAX;

/* Only the first lane gets one, so that the others need not wait for it. */
__device__ uint32_t take_turn(const tf_walk &walk)
{
    return threadIdx.x == 0 ? atomicAdd(&walk.report->groups_taken, 1) : NO_TURN;
}

__device__ void await_sums()
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

struct shared_memory {
    tf_traversal_memory traversal;
    float4 targets[TF_GROUP_BODIES];
    tf_record head;
};

template <tf_softening_kernel shape> struct lister {
    const tf_walk &walk;
    const tf_round &round;
    shared_memory &shared;
    uint32_t *const stack;
    tf_record *const draft;
    const tf_part_of_group &group = shared.head.group;

    tf_traversal<shape, false, false> traversal = {walk, shared.traversal, stack};
    uint32_t leaves = 0, cells = 0, bodies = 0;
    float noise2 = 0; /* this lane's share */

    __device__ uint32_t bytes_in_use() const
    {
        return sizeof(tf_record) + leaves * sizeof(uint2) + cells * sizeof(uint32_t);
    }

    /* Returns false if the lists overflow. */
    __device__ bool traverse()
    {
        const tf_record_lists lists = tf_lists_of(draft, TF_MOST_RECORD_BYTES);
        traversal.start(group.first, group.count, shared.targets);
        /* A cell that would take much of the allowed round-off is opened, since that of its children adds in
         * squares. So is one too far away for float16. */
        const float per_allowed = __fdividef(1, tf_allowed_noise(walk.opening, traversal.frame));
        float noise = 0;
        const auto may_be_near = [&](const tf_visit &visit) {
            noise = tf_cell_noise(visit.multipole, visit.mac) * per_allowed;
            return noise < 0.1F && visit.mac.to_gap2 > 2 / TF_MAX_SQUARE;
        };
        const auto list = [&](const tf_visit &visit) {
            const unsigned with_leaf = __ballot_sync(TF_WHOLE_WARP, visit.bodies > 0),
                           with_cell = __ballot_sync(TF_WHOLE_WARP, visit.is_near);
            if (visit.bodies > 0)
                lists.leaves[leaves + tf_lanes_below(with_leaf)] = make_uint2(visit.first_body, visit.bodies);
            if (visit.is_near) {
                *(lists.last_cell - (cells + tf_lanes_below(with_cell))) = visit.index;
                noise2 += noise * noise;
            }
            bodies += tf_warp_sum(visit.bodies);
            leaves += __popc(with_leaf);
            cells += __popc(with_cell);
            return bytes_in_use() <= TF_MOST_RECORD_BYTES - TF_WARP * sizeof(uint2);
        };
        for (int source_class = 0;; source_class++) {
            if (threadIdx.x == 0) {
                shared.head.leaves[source_class] = leaves;
                shared.head.cells[source_class] = cells;
            }
            if (source_class == walk.sources.classes.count)
                return true;
            const tf_softening softening = tf_softening_in(&walk, &traversal.frame, shape, source_class);
            if (!traversal.walk_class(source_class, softening, may_be_near, list))
                return false;
        }
    }

    __device__ void copy_lists(tf_record_lists to) const
    {
        const tf_record_lists from = tf_lists_of(draft, TF_MOST_RECORD_BYTES);
#pragma unroll 2
        for (uint32_t k = threadIdx.x; k < TF_MAX(2 * leaves, cells); k += TF_WARP) {
            const uint32_t of_leaf = k < 2 * leaves ? reinterpret_cast<const uint32_t *>(from.leaves)[k] : 0,
                           cell = k < cells ? *(from.last_cell - k) : 0;
            if (k < 2 * leaves)
                reinterpret_cast<uint32_t *>(to.leaves)[k] = of_leaf;
            if (k < cells)
                *(to.last_cell - k) = cell;
        }
    }

    __device__ void store_far_field() const
    {
#pragma unroll 1
        for (uint32_t k = threadIdx.x; k < group.count; k += TF_WARP) {
            const float4 x = shared.targets[k];
            tf_target target = {{x.x, x.y, x.z}};
            traversal.add_far_field(target, __float_as_uint(x.w));
            const float *a = target.acceleration;
            tf_begun_target_at(walk, __float_as_uint(x.w)) = {x, make_float4(a[0], a[1], a[2], target.psi)};
        }
    }

    __device__ void fill_head(uint32_t part_targets, float error) const
    {
        tf_record &head = shared.head;
        head.frame = traversal.frame;
        head.part_targets = part_targets;
        head.error = error;
        head.cell_noise2 = noise2;
        head.lowest_self = traversal.lowest_self;
        head.self_span = traversal.self_span;
        head.m2l = traversal.m2l;
    }

    /* Returns the next turn to the first lane, or NO_TURN if the pool is full. The draft then serves as the
     * record. */
    __device__ uint32_t run()
    {
        const bool is_whole = traverse();
        const uint32_t tiles = (group.count + TF_TILE_TARGETS - 1) / TF_TILE_TARGETS,
                       work = (bodies + TF_CELL_WORK * cells) * tiles;
        const uint32_t part_targets = TF_MAX(group.count / (1 + work / PART_WORK), TF_PART_TARGETS);
        noise2 = tf_warp_sum(noise2);
        if (!__all_sync(TF_WHOLE_WARP, is_whole && work <= round.most_work && noise2 < 1)) {
            tf_defer(walk, group, part_targets);
            return take_turn(walk);
        }
        const uint32_t task_targets = work <= round.task_work       ? TF_GROUP_BODIES
                                      : work <= 2 * round.task_work ? 2 * TF_TILE_TARGETS
                                                                    : TF_TILE_TARGETS,
                       tasks = (group.count + task_targets - 1) / task_targets;
        const uint32_t bytes = TF_MAX((bytes_in_use() + 31) / 32 * 32, tasks * TF_LEAST_RECORD_BYTES);
        const uint32_t used = threadIdx.x == 0 ? atomicAdd(&round.counts->pool_used, bytes) : 0;
        const float error = traversal.finish();
        const uint32_t in_pool = round.pool_begin + __shfl_sync(TF_WHOLE_WARP, used, 0);
        const bool fits = in_pool + bytes <= round.pool_end, is_heavy = work > round.light_work || !fits;
        const uint32_t earlier =
                           threadIdx.x == 0
                               ? atomicAdd(is_heavy ? &round.counts->heavy : &round.counts->light, tasks)
                               : 0,
                       turn = fits ? take_turn(walk) : NO_TURN,
                       place = fits ? in_pool : blockIdx.x * TF_MOST_RECORD_BYTES;
        await_sums();
        if (threadIdx.x == 0)
            fill_head(part_targets, error);
        tf_copy_record(tf_record_at(round, place), &shared.head);
        if (fits)
            copy_lists(tf_lists_of(tf_record_at(round, place), bytes));
        const uint32_t task = __shfl_sync(TF_WHOLE_WARP, earlier, 0) + threadIdx.x,
                       first = threadIdx.x * task_targets;
        if (threadIdx.x < tasks)
            round.tasks[is_heavy ? task : round.task_room - 1 - task] = {
                {group.first + first, TF_MIN(group.count - first, task_targets)},
                place,
                fits ? bytes : TF_MOST_RECORD_BYTES};
        store_far_field();
        return turn;
    }
};

template <tf_softening_kernel shape>
__global__ void __launch_bounds__(TF_WARP, TF_TRAVERSING_WARPS)
    list_near_fields(const __grid_constant__ tf_walk walk, const __grid_constant__ tf_round round)
{
    __shared__ shared_memory shared;
    extern __shared__ uint32_t stack[];
    tf_record *draft = tf_record_at(round, blockIdx.x * TF_MOST_RECORD_BYTES);
    for (uint32_t turn = tf_regions_fit(walk) ? take_turn(walk) : NO_TURN;
         __any_sync(TF_WHOLE_WARP, turn < walk.targets.groups);) {
        __syncwarp();
        if (threadIdx.x == 0)
            shared.head.group = tf_group_in_turn(walk, turn);
        __syncwarp();
        turn = lister<shape>{walk, round, shared, stack, draft}.run();
    }
    await_sums();
}

} // namespace

tf_status tf_list_near_fields(tf_device *device, const tf_walk *walk, const tf_round &round, size_t warps,
                              bool follows_sum, tf_error *error)
{
    const auto kernel = walk->law.shape == TF_PLUMMER_KERNEL ? list_near_fields<TF_PLUMMER_KERNEL>
                                                             : list_near_fields<TF_SPLINE_KERNEL>;
    const size_t stack_bytes = tf_stack_bytes(walk, TF_WIDE_STACK);
    if (!follows_sum || !tf_cuda(device)->overlaps_kernels)
        return tf_launch_walk(kernel, device, warps, TF_WARP, stack_bytes, walk, error, round);
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t launch = {
        static_cast<unsigned>(warps), TF_WARP, stack_bytes, tf_stream(device), &early, 1};
    return tf_check(cudaLaunchKernelEx(&launch, kernel, *walk, round), "walking the tree", error);
}
