/* The second kernel of a walk on tensor cores: see records.cuh. */
#include "kernels/cuda/walk/records.cuh"
#include "kernels/cuda/walk/tensor_sum.cuh"

namespace
{
constexpr int RESIDENT_WARPS = 16; /* for each multiprocessor; sets the register budget */
constexpr int LEAVES_AT_ONCE = 6 * TF_WARP;
static_assert(TF_MAX_LEAF_BODIES <= 32, "a word of bits serves each leaf");

struct shared_memory {
    tf_record head;
    tf_record_lists lists;
    tf_part_of_group targets;
    tf_tensor_memory tensor;
    /* The bodies of some leaves are numbered in one sequence. */
    uint32_t starts[LEAVES_AT_ONCE]; /* a bit for each number at which a leaf starts */
    uint32_t shifts[LEAVES_AT_ONCE]; /* by leaf: a body's index, less its number */
    tf_warp_scan::TempStorage scan;
};

/* All that a task begins with is asked for at once, since it comes from far memory. */
__device__ void load_task(const tf_walk &walk, const tf_round &round, shared_memory &shared, tf_task task)
{
    constexpr uint32_t line = 128, lines = 4;
    tf_record *record = tf_record_at(round, task.record);
    const uint32_t offset = line * (threadIdx.x / 2); /* from the front and from the end */
    if (threadIdx.x < 2 * lines && offset < task.bytes)
        asm volatile("prefetch.global.L1 [%0];" ::"l"(reinterpret_cast<char *>(record) +
                                                      (threadIdx.x % 2 ? task.bytes - 1 - offset : offset)));
    float4 positions[TF_GROUP_BODIES / TF_WARP];
    TF_UNROLL
    for (uint32_t t = 0; t < TF_GROUP_BODIES / TF_WARP; t++) {
        const uint32_t k = task.targets.first + TF_MIN(t * TF_WARP + threadIdx.x, task.targets.count - 1);
        positions[t] = tf_begun_target_at(walk, tf_target_index(&walk.targets, k)).position;
    }
    tf_copy_record(&shared.head, record);
    TF_UNROLL
    for (uint32_t t = 0; t < TF_GROUP_BODIES / TF_WARP; t++)
        shared.tensor.targets[t * TF_WARP + threadIdx.x] = positions[t];
    if (threadIdx.x == 0) {
        shared.lists = tf_lists_of(record, task.bytes);
        shared.targets = task.targets;
    }
    __syncwarp();
}

template <tf_softening_kernel shape> struct summer {
    const tf_walk &walk;
    shared_memory &shared;
    tf_tensor_sum<shape> sum;
    uint32_t p2p = 0;

    __device__ bool is_soft(const float position[3]) const
    {
        return shape == TF_SPLINE_KERNEL && tf_gap2(&shared.head.frame, position) < sum.softening.support2;
    }

    /* Returns how many bodies the leaves have. */
    __device__ uint32_t number_bodies(const uint2 *leaves, uint32_t count)
    {
        TF_UNROLL
        for (int k = 0; k < LEAVES_AT_ONCE; k += TF_WARP)
            shared.starts[k + threadIdx.x] = 0;
        __syncwarp();
        const auto fetch = [&](uint32_t k) { return k < count ? __ldg(leaves + k) : uint2{}; };
        uint2 next = fetch(threadIdx.x);
        uint32_t bodies = 0;
#pragma unroll 1
        for (uint32_t first = 0; first < count; first += TF_WARP) {
            const uint32_t k = first + threadIdx.x;
            const uint2 leaf = next;
            next = fetch(k + TF_WARP);
            uint32_t before = 0, total = 0;
            tf_warp_scan(shared.scan).ExclusiveSum(leaf.y, before, total);
            const uint32_t number = bodies + before;
            shared.shifts[k] = leaf.x - number;
            if (k < count)
                atomicOr(&shared.starts[number / 32], 1U << number % 32);
            bodies += total;
        }
        __syncwarp();
        return bodies;
    }

    /* Each batch is loaded while the one before is summed. Spare lanes and massless bodies become massless
     * points at a harmless distance. */
    __device__ void add_leaves(const uint2 *leaves, uint32_t count)
    {
        const uint32_t bodies = number_bodies(leaves, count);
        uint32_t passed = 0, index = 0;
        const auto load = [&](uint32_t number) {
            const uint32_t starts = shared.starts[number / 32];
            index = shared.shifts[passed + __popc(starts << (31 - threadIdx.x)) - 1] +
                    TF_MIN(number + threadIdx.x, bodies - 1);
            passed += __popc(starts);
            return walk.sources.bodies[index];
        };
        tf_body body = load(0);
        const tf_frame frame = shared.head.frame;
        const uint32_t lowest_self = shared.head.lowest_self, self_span = shared.head.self_span;
#pragma unroll 1
        for (uint32_t number = 0; number < bodies; number += TF_WARP) {
            const float mass = number + threadIdx.x < bodies ? tf_to_float(body.mass * frame.per_mass) : 0,
                        x = tf_offset(&frame, body.position, 0);
            const float y[3] = {mass > 0 ? x : 4, tf_offset(&frame, body.position, 1),
                                tf_offset(&frame, body.position, 2)};
            const uint32_t self = index - lowest_self < self_span ? index : UINT32_MAX;
            if (number + TF_WARP < bodies)
                body = load(number + TF_WARP);
            sum.add_bodies(y, mass, self, bodies - number, is_soft(y));
        }
        p2p += bodies;
    }

    __device__ void add_cells(uint32_t first, uint32_t end)
    {
        const auto fetch = [&](uint32_t k) {
            return k < end ? __ldg(shared.lists.last_cell - TF_MIN(k + threadIdx.x, end - 1)) : 0;
        };
#pragma unroll 1
        for (uint32_t index = fetch(first); first < end; first += TF_WARP) {
            tf_multipole cell = tf_in_frame<shape>(tf_load_cell(walk, index), walk, shared.head.frame);
            index = fetch(first + TF_WARP);
            cell.mass = first + threadIdx.x < end ? cell.mass : 0;
            sum.add_cells(cell, end - first, is_soft(cell.position));
        }
    }

    /* The shortest run that holds every target which the guard refuses, counted from the task's first. One
     * close pair is the usual cause. The run is widened so that its least acceleration is like a group's. */
    __device__ tf_part_of_group find_refused(bool may_be_precise) const
    {
        const auto softening = static_cast<float>(shared.head.frame.softening * shared.head.frame.per_length);
        const float per_allowed = __fdividef(1, tf_allowed_noise(walk.opening, shared.head.frame));
        uint32_t from_first = 0, end = 0; /* how many targets there are from the first such on */
#pragma unroll 1
        for (uint32_t k = threadIdx.x; k < sum.count; k += TF_WARP) {
            const float of_bodies = sum.round_off(k, softening * softening) * per_allowed;
            if (!(may_be_precise && of_bodies * of_bodies + shared.head.cell_noise2 < 1)) {
                from_first = TF_MAX(from_first, sum.count - k);
                end = k + 1;
            }
        }
        end = tf_warp_max(end);
        if (end == 0)
            return {};
        const uint32_t least = TF_MIN(TF_PART_TARGETS, sum.count),
                       first = sum.count - max(tf_warp_max(from_first), least);
        return {first, TF_MAX(end - first, least)};
    }

    /* Returns the targets that it leaves to the plain walk. */
    __device__ tf_part_of_group run()
    {
        const int classes = walk.sources.classes.count;
        sum.load_targets();
        bool is_precise = true;
        for (int s = 0; s < classes; s++) {
            sum.softening = tf_softening_in(&walk, &shared.head.frame, shape, s);
            /* A scaled square is at least 2^12, and must not seem to lie within the support. */
            is_precise = is_precise && sum.softening.support2 < 0x1p11F;
            for (uint32_t leaf = shared.head.leaves[s]; leaf < shared.head.leaves[s + 1];
                 leaf += LEAVES_AT_ONCE)
                add_leaves(shared.lists.leaves + leaf,
                           TF_MIN(shared.head.leaves[s + 1] - leaf, LEAVES_AT_ONCE));
        }
        sum.find_monomials();
        for (int s = 0; s < classes; s++) {
            sum.softening = tf_softening_in(&walk, &shared.head.frame, shape, s);
            add_cells(shared.head.cells[s], shared.head.cells[s + 1]);
        }
        sum.finish();

        const tf_part_of_group refused =
            find_refused(__all_sync(TF_WHOLE_WARP, is_precise && sum.is_in_range()));
#pragma unroll 1
        for (uint32_t k = threadIdx.x; k < sum.count; k += TF_WARP) {
            if (k - refused.first < refused.count)
                continue;
            const uint32_t index = __float_as_uint(shared.tensor.targets[k].w);
            const tf_target_sums sums = sum.result(k, tf_begun_target_at(walk, index).far);
            tf_store_force(&walk, shape, &shared.head.frame, index, &sums, shared.head.error);
        }
        tf_report_work(walk, sum.count - refused.count, p2p, shared.head.cells[classes],
                       shared.targets.first == shared.head.group.first ? shared.head.m2l : 0);
        return {shared.targets.first + refused.first, refused.count};
    }
};

template <tf_softening_kernel shape>
__global__ void __launch_bounds__(TF_WARP, RESIDENT_WARPS)
    sum_near_fields(const __grid_constant__ tf_walk walk, const __grid_constant__ tf_round round)
{
    __shared__ shared_memory shared;
    if (tf_thread() == 0)
        walk.report->has_groups_left =
            tf_regions_fit(walk) && walk.report->groups_taken < walk.targets.groups;
    for (uint32_t turn = blockIdx.x;; turn = gridDim.x + tf_take_number(&round.counts->later_tasks)) {
        const uint32_t heavy = __ldg(&round.counts->heavy);
        if (__any_sync(TF_WHOLE_WARP, turn >= heavy + __ldg(&round.counts->light)))
            return;
#if __CUDA_ARCH__ >= 900
        if (turn >= heavy)
            cudaTriggerProgrammaticLaunchCompletion();
#endif
        const tf_task task = round.tasks[turn < heavy ? turn : round.task_room - 1 - (turn - heavy)];
        load_task(walk, round, shared, task);
        const tf_part_of_group refused =
            summer<shape>{walk, shared, {shared.tensor, shared.targets.count}}.run();
        if (refused.count > 0)
            tf_defer(walk, refused, shared.head.part_targets);
    }
}

} // namespace

tf_status tf_sum_near_fields(tf_device *device, const tf_walk *walk, const tf_round &round, tf_error *error)
{
    const size_t warps = TF_MIN(size_t{RESIDENT_WARPS} * tf_cuda(device)->multiprocessors,
                                size_t{walk->targets.groups} * TF_GROUP_BODIES / TF_TILE_TARGETS);
    return tf_launch_walk(walk->law.shape == TF_PLUMMER_KERNEL ? sum_near_fields<TF_PLUMMER_KERNEL>
                                                               : sum_near_fields<TF_SPLINE_KERNEL>,
                          device, warps, TF_WARP, 0, walk, error, round);
}
