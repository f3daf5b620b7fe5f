/* What the walks for regions and for groups share. A warp walks for one, with a cell in each lane, and is a
 * block of its own, so the hardware balances the load. */
#ifndef TF_CUDA_WALK_CUH
#define TF_CUDA_WALK_CUH

#include <cub/warp/warp_scan.cuh>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/mac.h"

constexpr int TF_WIDE_STACK = 512;

using tf_warp_scan = cub::WarpScan<uint32_t>;

__device__ inline unsigned tf_lanes_below(unsigned lanes)
{
    return __popc(lanes & ((1U << threadIdx.x) - 1));
}

__device__ inline tf_frame tf_warp_frame(const tf_walk &walk, tf_box box, tf_force_scale scale,
                                         uint32_t first_target)
{
    box = tf_warp_box(box);
    const auto least = [](double a, double b) { return TF_MIN(a, b); };
    return tf_frame_of(&walk, &box, first_target,
                       {tf_warp_reduce(scale.acceleration2, least), tf_warp_reduce(scale.depth, least)});
}

/* Spare lanes repeat the last cell. Returns whether this lane has one of its own. */
__device__ inline bool tf_pop_cell(const uint32_t *stack, int &top, uint32_t &index)
{
    const int popped = tf_cells_to_pop(top, TF_WIDE_STACK, TF_WARP), lane = static_cast<int>(threadIdx.x);
    top -= popped;
    index = stack[top + TF_MIN(lane, popped - 1)];
    __syncwarp();
    return lane < popped;
}

__device__ inline tf_multipole tf_in_frame(const tf_cell &cell, const tf_frame &frame)
{
    tf_multipole multipole;
    multipole.mass = cell.mass;
    multipole.radius = cell.radius;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        multipole.position[a] = tf_offset(&frame, cell.centre, a);
        multipole.square[a] = cell.square[a];
        multipole.cross[a] = cell.cross[a];
    }
    tf_scale_multipole(&multipole, &frame);
    return multipole;
}

/* Writes first, first + 1, ... to `count` slots, which is at most `most`. */
template <int most> __device__ inline void tf_write_run(uint32_t *slots, uint32_t first, uint32_t count)
{
    TF_UNROLL
    for (uint32_t k = 0; k < most; k++)
        if (k < count)
            slots[k] = first + k;
}

/* Sums each term over the lanes. With 32 terms, halving both at once takes 31 shuffles instead of 160. */
__device__ inline void tf_sum_lanes(float (&local)[TF_LOCAL_TERMS], float *sums)
{
    TF_UNROLL
    for (int half = TF_WARP / 2; half > 0; half /= 2) {
        const bool upper = (threadIdx.x & half) != 0;
        TF_UNROLL
        for (int k = 0; k < TF_WARP / 2; k++)
            if (k < half) {
                const float kept = upper ? local[k + half] : local[k],
                            given = upper ? local[k] : local[k + half];
                local[k] = kept + __shfl_xor_sync(TF_WHOLE_WARP, given, half);
            }
    }
    sums[threadIdx.x] = local[0];
    TF_UNROLL
    for (int k = TF_WARP; k < TF_LOCAL_TERMS; k++) {
        const float term = tf_warp_reduce(local[k], [](float a, float b) { return a + b; });
        if (threadIdx.x == 0)
            sums[k] = term;
    }
    __syncwarp();
}

/* The stack is the launch's dynamic shared memory. */
inline TF_STATUS tf_launch_walk(void (*kernel)(tf_walk), unsigned warps, tf_device *device,
                                const tf_walk *walk, tf_error *error)
{
    const size_t stack_bytes = TF_STACK_CELLS(TF_WIDE_STACK, walk->sources.depth) * sizeof(uint32_t);
    if (stack_bytes > 32 << 10) /* a tree over 1000 levels deep must ask for more */
        TF_TRY(tf_check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                             static_cast<int>(stack_bytes)),
                        "walking the tree", error));
    if (warps > 0)
        kernel<<<warps, TF_WARP, stack_bytes, tf_stream(device)>>>(*walk);
    return tf_launched("walking the tree", error);
}

#endif
