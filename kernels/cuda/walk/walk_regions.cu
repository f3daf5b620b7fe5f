/* The walk for regions: M2L for the far field that a region's groups share, and a list of the other cells. */
#include "kernels/cuda/walk/walk.cuh"

namespace
{
constexpr int WIDE_STACK = 1280; /* see TF_STACK_CELLS */

template <bool has_lengths> __device__ tf_frame frame_of_region(const tf_walk &walk)
{
    const tf_targets &all = walk.targets;
    const uint32_t first = all.region_begin[blockIdx.x], end = all.region_begin[blockIdx.x + 1];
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

template <tf_softening_kernel shape, bool has_lengths>
__global__ void __launch_bounds__(TF_WARP, TF_TRAVERSING_WARPS)
    walk_regions(const __grid_constant__ tf_walk walk)
{
    __shared__ tf_warp_scan::TempStorage scan;
    extern __shared__ uint32_t stack[];
    tf_region &region = walk.regions[blockIdx.x];
    const tf_frame frame = tf_start_region(&region, frame_of_region<has_lengths>(walk), threadIdx.x == 0);
    float local[TF_LOCAL_TERMS] = {}, variance = 0;
    uint32_t listed = 0, m2l = 0;

    for (int source_class = 0; source_class < walk.sources.classes.count; source_class++) {
        const tf_softening softening = tf_softening_of(shape, tf_pair_softening(&walk, &frame, source_class));
        if (threadIdx.x == 0)
            stack[0] = static_cast<uint32_t>(source_class);
        for (int top = 1; top > 0;) {
            __syncwarp();
            const bool has_room = tf_region_has_room(listed, top, TF_WARP);
            uint32_t index = 0;
            const bool has_cell = tf_pop_cell(stack, top, WIDE_STACK, index);
            const tf_cell cell = tf_present_cell(walk, index);
            const tf_multipole multipole = tf_in_frame(cell, frame);
            const tf_mac_result mac =
                tf_judge_cell<shape, has_lengths>(cell, multipole, walk, frame, softening);
            const bool is_used = has_cell && cell.mass > 0, is_far = is_used && mac.is_far;
            const bool is_opened =
                is_used && !is_far && has_room && tf_region_opens(&multipole, cell.bodies > 0, mac, &frame);
            const bool is_left = is_used && !is_far && !is_opened;

            const uint32_t children = is_opened ? cell.children : 0;
            uint32_t before = 0, total = 0;
            tf_warp_scan(scan).ExclusiveSum(children, before, total);
            tf_write_run<8>(stack + top + before, cell.first, children);
            top += static_cast<int>(total);

            const unsigned left = __ballot_sync(TF_WHOLE_WARP, is_left);
            if (is_left)
                region.cells[listed + tf_lanes_below(left)] = index;
            listed += __popc(left);
            m2l += __popc(__ballot_sync(TF_WHOLE_WARP, is_far));
            if (is_far) {
                tf_m2l(local, shape, softening, &multipole);
                variance += mac.variance;
            }
        }
        if (threadIdx.x == 0)
            region.begin[source_class + 1] = listed;
    }
    tf_sum_lanes(local, region.local);
    variance = tf_warp_sum(variance);
    if (threadIdx.x == 0) {
        tf_finish_region(&region, walk.opening, &frame, variance);
        atomicAdd(&walk.report->m2l, 1ULL * m2l);
    }
}

} // namespace

tf_status tf_cuda_walk_regions(tf_device *device, const tf_walk *walk, tf_error *error)
{
    return tf_launch_walk(TF_INSTANCE_FOR(walk, walk_regions), walk->targets.regions, WIDE_STACK,
                          tf_stream(device), walk, error);
}
