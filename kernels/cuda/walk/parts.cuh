/* The work that the warps of one launch share: groups, and the parts into which some are divided. A part's
 * forces do not depend on who walks it or when, so runs repeat. */
#ifndef TF_CUDA_WALK_PARTS_CUH
#define TF_CUDA_WALK_PARTS_CUH

#include <cuda/atomic>

#include "kernels/cuda/walk/walk.cuh"

/* A warp takes a group only when no part waits. So at most one group for each warp is divided at a time, and
 * half of these slots would hold all of their targets. */
constexpr uint32_t TF_SLOTS_PER_WARP = 2 * TF_GROUP_BODIES;

/* The head of the queue. A ring of waiting parts follows it, whose free slots have no targets. The host
 * zeroes both. */
struct alignas(128) tf_work_queue {
    uint32_t groups_taken, parts_added, parts_taken;
    uint32_t finished; /* groups and parts, less the parts that were added */
    int waiting;       /* parts that no warp has claimed; below 0 while a claim fails */
};

constexpr size_t tf_queue_bytes(size_t warps)
{
    return sizeof(tf_work_queue) + warps * TF_SLOTS_PER_WARP * sizeof(tf_part_of_group);
}

template <typename Value> __device__ inline auto tf_atomic(Value &value)
{
    return cuda::atomic_ref<Value, cuda::thread_scope_device>(value);
}

/* One warp's view. Its first lane does the work. */
struct tf_worker {
    static constexpr uint32_t A_GROUP = UINT32_MAX;
    static constexpr auto relaxed = cuda::memory_order_relaxed;

    tf_work_queue &queue;
    const uint32_t groups;
    uint32_t finished = 0; /* groups and parts that the queue has not been told of */

    __device__ auto slot_of(uint32_t part) const
    {
        return tf_atomic(
            reinterpret_cast<tf_part_of_group *>(&queue + 1)[part % (TF_SLOTS_PER_WARP * gridDim.x)]);
    }

    __device__ tf_part_of_group take_part() const
    {
        if (tf_atomic(queue.waiting).load(relaxed) <= 0)
            return {};
        if (atomicSub(&queue.waiting, 1) <= 0) {
            atomicAdd(&queue.waiting, 1);
            return {};
        }
        const auto slot = slot_of(atomicAdd(&queue.parts_taken, 1));
        tf_part_of_group part = {};
        while (part.count == 0)
            part = slot.exchange({}, relaxed);
        return part;
    }

    __device__ tf_part_of_group find_work()
    {
        tf_part_of_group part = take_part();
        if (part.count > 0)
            return part;
        if (const uint32_t turn = atomicAdd(&queue.groups_taken, 1); turn < groups)
            return {turn, A_GROUP};
        atomicAdd(&queue.finished, finished);
        finished = 0;
        while ((part = take_part()).count == 0 && tf_atomic(queue.finished).load(relaxed) != groups)
            __nanosleep(1000);
        return part;
    }

    /* Waits until there is work. Returns a part, or a group's turn and A_GROUP, or no targets once all is
     * done. */
    __device__ tf_part_of_group next()
    {
        const tf_part_of_group part = threadIdx.x == 0 ? find_work() : tf_part_of_group{};
        finished++;
        return {__shfl_sync(TF_WHOLE_WARP, part.first, 0), __shfl_sync(TF_WHOLE_WARP, part.count, 0)};
    }

    /* Leaves some targets to any warp, in no more parts than there are targets or lanes. */
    __device__ void divide(tf_part_of_group whole, uint32_t parts) const
    {
        const uint32_t k = threadIdx.x, first = whole.count * k / parts, end = whole.count * (k + 1) / parts;
        const auto slot = slot_of(tf_take_number(&queue.parts_added, parts) + k);
        if (k == 0) {
            atomicSub(&queue.finished, parts);
            __threadfence();
            atomicAdd(&queue.waiting, static_cast<int>(parts));
        }
        for (tf_part_of_group free = {};
             k < parts && !slot.compare_exchange_weak(free, {whole.first + first, end - first}, relaxed);)
            free = {};
        __syncwarp();
    }
};

#endif
