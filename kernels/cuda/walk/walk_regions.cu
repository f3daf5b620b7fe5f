/* The walk for regions: M2L for the far field that a region's groups share, and a list of the other cells. */
#include <algorithm>
#include <cub/block/block_scan.cuh>

#include "kernels/cuda/walk/walk.cuh"

namespace
{
/* One warp takes hundreds of rounds over a region. So where regions are too few to fill the GPU, a team of
 * warps serves each. */
constexpr int TEAM = 4;
constexpr size_t FEW_REGIONS = 2048;

/* See TF_STACK_CELLS. */
__host__ __device__ constexpr int wide_stack(int warps)
{
    return 1024 + 256 * warps;
}

template <bool has_lengths> __device__ tf_frame frame_of_region(const tf_walk &walk, uint32_t number)
{
    const tf_targets &all = walk.targets;
    const uint32_t first = all.region_begin[number], end = all.region_begin[number + 1];
    tf_frame_finder finder = {walk, tf_target_index(&all, first)};
    constexpr int at_once = 4; /* keeps several loads in flight */
    for (uint32_t k = first + threadIdx.x; k < end; k += at_once * TF_WARP) {
        uint32_t index[at_once];
        TF_UNROLL
        for (int j = 0; j < at_once; j++)
            index[j] = tf_target_index(&all, TF_MIN(k + j * TF_WARP, end - 1));
        TF_UNROLL
        for (int j = 0; j < at_once; j++)
            finder.add(all.bodies[index[j]], index[j]);
    }
    tf_frame frame = finder.finish();
    if (has_lengths)
        tf_warp_take_softenings(frame, walk, first, end);
    return frame;
}

template <int warps> struct shared_memory {
    using scan_of_block = cub::BlockScan<uint32_t, TF_WARP, cub::BLOCK_SCAN_WARP_SCANS, warps>;

    typename scan_of_block::TempStorage scan;
    float local[warps][TF_LOCAL_TERMS], variance[warps];
    uint32_t next_region;
};

template <tf_softening_kernel shape, bool has_lengths, int warps> struct walker {
    static constexpr int THREADS = warps * TF_WARP;

    const tf_walk &walk;
    shared_memory<warps> &shared;
    uint32_t *const stack;
    tf_region &region;
    const tf_frame frame;

    float local[TF_LOCAL_TERMS] = {}, variance = 0;
    uint32_t listed = 0, m2l = 0;

    __device__ static int thread()
    {
        return static_cast<int>((warps > 1 ? threadIdx.y * TF_WARP : 0) + threadIdx.x);
    }

    /* The list, until its length is known. */
    __device__ uint32_t *draft() const
    {
        return static_cast<uint32_t *>(walk.workspace) + size_t{blockIdx.x} * TF_REGION_CELLS;
    }

    __device__ void walk_class(int source_class)
    {
        constexpr uint32_t one_left = 1 << 16; /* children and cells for the list are counted in one word */
        const tf_softening softening = tf_softening_in(&walk, &frame, shape, source_class);
        if (thread() == 0)
            stack[0] = static_cast<uint32_t>(source_class);
        for (int top = 1; top > 0;) {
            __syncthreads();
            const int popped = tf_cells_to_pop(top, wide_stack(warps), THREADS);
            const bool has_room = tf_region_has_room(listed, top, popped);
            top -= popped;
            const uint32_t index = stack[top + TF_MIN(thread(), popped - 1)];
            __syncthreads();
            const tf_cell cell = tf_present_cell(walk, index);
            const tf_multipole multipole = tf_in_frame<shape>(cell, walk, frame);
            const tf_mac_result mac =
                tf_judge_cell<shape, has_lengths>(cell, multipole, walk, frame, softening);
            const bool is_used = thread() < popped && cell.mass > 0 && !mac.is_beyond,
                       is_far = is_used && mac.is_far;
            const bool is_opened =
                is_used && !is_far && has_room && tf_region_opens(&multipole, cell.bodies > 0, mac, &frame);
            const bool is_left = is_used && !is_far && !is_opened;

            const uint32_t children = is_opened ? cell.children : 0;
            uint32_t before = 0, total = 0;
            typename shared_memory<warps>::scan_of_block(shared.scan)
                .ExclusiveSum(is_left ? one_left : children, before, total);
            tf_write_run<8>(stack + top + before % one_left, cell.first, children);
            if (is_left)
                draft()[listed + before / one_left] = index;
            top += static_cast<int>(total % one_left);
            listed += total / one_left;
            if (is_far) {
                tf_m2l(local, shape, softening, &multipole);
                variance += mac.variance;
                m2l++;
            }
        }
        if (thread() == 0)
            region.begin[source_class + 1] = listed;
    }

    __device__ void run()
    {
        for (int source_class = 0; source_class < walk.sources.classes.count; source_class++)
            walk_class(source_class);
        tf_sum_lanes(local, shared.local[threadIdx.y]);
        variance = tf_warp_sum(variance);
        m2l = tf_warp_sum(m2l);
        if (threadIdx.x == 0) {
            shared.variance[threadIdx.y] = variance;
            atomicAdd(&walk.report->m2l, 1ULL * m2l);
        }
        if (thread() == 0) {
            region.first = tf_claim_region_cells(&walk, listed);
            shared.next_region = gridDim.x + atomicAdd(&walk.report->later_regions, 1);
        }
        __syncthreads();
        for (int k = thread(); k < TF_LOCAL_TERMS; k += THREADS) {
            float term = 0;
            for (int warp = 0; warp < warps; warp++)
                term += shared.local[warp][k];
            region.local[k] = term;
        }
        if (thread() == 0) {
            for (int warp = 1; warp < warps; warp++)
                variance += shared.variance[warp];
            tf_finish_region(&region, walk.opening, &frame, variance);
        }
        const size_t first = region.first;
        for (uint32_t k = thread(); k < listed && first + listed <= walk.region_room; k += THREADS)
            walk.region_cells[first + k] = draft()[k];
    }
};

template <tf_softening_kernel shape, bool has_lengths, int warps = 1>
__global__ void __launch_bounds__(warps *TF_WARP, TF_TRAVERSING_WARPS / warps)
    walk_regions(const __grid_constant__ tf_walk walk)
{
    __shared__ shared_memory<warps> shared;
    extern __shared__ uint32_t stack[];
    for (uint32_t number = blockIdx.x; number < walk.targets.regions; number = shared.next_region) {
        tf_region &region = walk.regions[number];
        const tf_frame frame = tf_start_region(&region, frame_of_region<has_lengths>(walk, number),
                                               threadIdx.x + threadIdx.y == 0);
        walker<shape, has_lengths, warps>{walk, shared, stack, region, frame}.run();
    }
}

} // namespace

tf_status tf_cuda_walk_regions(tf_device *device, const tf_walk *walk, tf_error *error)
{
    const size_t regions = walk->targets.regions, resident = tf_cuda(device)->traversing_warps;
    const int warps = regions <= FEW_REGIONS ? TEAM : 1;
    const size_t blocks =
        std::min({regions, resident / warps, walk->workspace_bytes / (TF_REGION_CELLS * sizeof(uint32_t))});
    return tf_launch_walk(
        warps > 1 ? TF_INSTANCE_FOR(walk, walk_regions, TEAM) : TF_INSTANCE_FOR(walk, walk_regions), device,
        blocks, dim3(TF_WARP, warps), tf_stack_bytes(walk, wide_stack(warps)), walk, error);
}
