/* What the walks for regions and for groups share. A warp walks for one, with a cell in each lane, and then
 * takes the next. The warp helpers here take threadIdx.x as the lane, so they need blockDim.x == 32. */
#ifndef TF_CUDA_WALK_WALK_CUH
#define TF_CUDA_WALK_WALK_CUH

#include <cub/warp/warp_scan.cuh>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/gravity/mac.h"

#ifdef __CUDA_ARCH__
constexpr int TF_TRAVERSING_WARPS = tf_traversing_warps(__CUDA_ARCH__ / 10);
#else
constexpr int TF_TRAVERSING_WARPS = TF_WARP; /* only for launch bounds, which the host ignores */
#endif

static_assert(TF_GROUP_BODIES == 2 * TF_WARP, "the walks spell out two targets a lane, and four tiles");

using tf_warp_scan = cub::WarpScan<uint32_t>;

__device__ inline unsigned tf_lanes_below(unsigned lanes)
{
    return __popc(lanes & ((1U << threadIdx.x) - 1));
}

/* Rounded down to six digits, which spares reducing both words. */
__device__ inline double tf_warp_least(double size)
{
    return __hiloint2double(
        static_cast<int>(~tf_warp_max(~static_cast<uint32_t>(__double2hiint(size)) | 1U << 31)), 0);
}

/* Finds the frame of some targets. Their box is gathered in float32, as offsets from the first. */
struct tf_frame_finder {
    const tf_walk &walk;
    const uint32_t first_index;
    const tf_body first = walk.targets.bodies[first_index];
    float below[3] = {}, above[3] = {};
    tf_force_scale scale = tf_no_scale();

    __device__ void add(const tf_body &body, uint32_t index)
    {
        TF_UNROLL
        for (int a = 0; a < 3; a++) {
            const auto offset = static_cast<float>(body.position[a] - first.position[a]);
            below[a] = fmaxf(below[a], -offset);
            above[a] = fmaxf(above[a], offset);
        }
        tf_add_to_scale(&scale, &walk, index);
    }

    __device__ tf_frame finish() const
    {
        tf_box box;
        TF_UNROLL
        for (int a = 0; a < 3; a++) {
            box.low[a] = first.position[a] - tf_warp_max(fabsf(below[a]));
            box.high[a] = first.position[a] + tf_warp_max(fabsf(above[a]));
        }
        return tf_frame_of(&walk, &box, first_index,
                           {tf_warp_least(scale.acceleration2), tf_warp_least(scale.depth)});
    }
};

/* For targets that have their own lengths. */
__device__ inline void tf_warp_take_softenings(tf_frame &frame, const tf_walk &walk, uint32_t first,
                                               uint32_t end)
{
    const tf_length_range own = tf_softening_range(&walk.targets, first + threadIdx.x, end, TF_WARP);
    tf_take_softenings(&frame, {tf_warp_lowest(own.least), tf_warp_highest(own.most)});
}

/* As tf_region_of, but all lanes probe at once, since each round of the search waits for memory. */
__device__ inline const tf_region *tf_warp_region_of(const tf_walk &walk, uint32_t k)
{
    const uint32_t *begin = walk.targets.region_begin, regions = walk.targets.regions;
    uint32_t low = 0;
    for (uint32_t span = regions + 1; span > 1;) {
        span = (span + TF_WARP - 1) / TF_WARP;
        const uint32_t probe = low + threadIdx.x * span;
        low += span * (__popc(__ballot_sync(TF_WHOLE_WARP, probe <= regions && begin[probe] <= k)) - 1);
    }
    return low < regions ? &walk.regions[low] : nullptr;
}

/* Spare lanes repeat the last cell. Returns whether this lane has one of its own. */
__device__ inline bool tf_pop_cell(const uint32_t *stack, int &top, int wide, uint32_t &index)
{
    const int popped = tf_cells_to_pop(top, wide, TF_WARP), lane = static_cast<int>(threadIdx.x);
    top -= popped;
    index = stack[top + TF_MIN(lane, popped - 1)];
    __syncwarp();
    return lane < popped;
}

/* In four loads. The compiler would make six of them, and a traversal is bound by the cache's rate. */
__device__ inline tf_cell tf_load_cell(const tf_walk &walk, uint32_t index)
{
    uint4 parts[sizeof(tf_cell) / sizeof(uint4)];
    TF_UNROLL
    for (size_t k = 0; k < sizeof parts / sizeof *parts; k++)
        parts[k] = __ldg(reinterpret_cast<const uint4 *>(&walk.sources.cells[index]) + k);
    tf_cell cell;
    memcpy(&cell, parts, sizeof cell);
    return cell;
}

__device__ inline tf_cell tf_present_cell(const tf_walk &walk, uint32_t index)
{
    tf_cell cell = tf_load_cell(walk, index);
    if (walk.sources.lag.bodies)
        tf_update_cell(&cell, &walk.sources.lag, index);
    return cell;
}

template <tf_softening_kernel shape>
__device__ inline tf_multipole tf_in_frame(const tf_cell &cell, const tf_walk &walk, const tf_frame &frame)
{
    tf_multipole multipole;
    multipole.mass = cell.mass;
    multipole.radius = cell.radius;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        multipole.position[a] = tf_source_offset(&walk, shape, &frame, cell.centre, a);
        multipole.square[a] = cell.square[a];
        multipole.cross[a] = cell.cross[a];
    }
    tf_scale_multipole(&multipole, &frame);
    return multipole;
}

template <tf_softening_kernel shape, bool has_lengths>
__device__ inline tf_mac_result tf_judge_cell(const tf_cell &cell, const tf_multipole &multipole,
                                              const tf_walk &walk, const tf_frame &frame,
                                              tf_softening softening)
{
    tf_mac_result mac = tf_mac(&multipole, cell.bodies, &frame, walk.opening, shape, softening);
    if (has_lengths)
        tf_mac_of_lengths(&mac, &multipole, tf_from_bfloat16(cell.softening) * tf_to_float(frame.per_length),
                          &frame, walk.opening, shape, softening);
    return mac;
}

/* The instance of a kernel's template for a walk's softening kernel, and for whether bodies have their own
 * lengths, which in a box they do not. */
#define TF_INSTANCE_FOR(walk, kernel, ...)                                                                   \
    (TF_IS_SHORT((walk)->law.shape) ? kernel<TF_SHORT_SPLINE_KERNEL, false __VA_OPT__(, ) __VA_ARGS__>       \
     : (walk)->law.shape == TF_PLUMMER_KERNEL                                                                \
         ? TF_WITH_LENGTHS(walk, kernel, TF_PLUMMER_KERNEL, __VA_ARGS__)                                     \
         : TF_WITH_LENGTHS(walk, kernel, TF_SPLINE_KERNEL, __VA_ARGS__))
#define TF_WITH_LENGTHS(walk, kernel, shape, ...)                                                            \
    ((walk)->sources.softenings ? kernel<shape, true __VA_OPT__(, ) __VA_ARGS__>                             \
                                : kernel<shape, false __VA_OPT__(, ) __VA_ARGS__>)

/* Writes first, first + 1, ... to `count` slots, which is at most `most`. */
template <int most> __device__ inline void tf_write_run(uint32_t *slots, uint32_t first, uint32_t count)
{
    TF_UNROLL
    for (uint32_t k = 0; k < most; k++)
        if (k < count)
            slots[k] = first + k;
}

/* Sums each term over the lanes. With 32 terms, halving both at once takes 31 shuffles
 * instead of 160. */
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
        const float term = tf_warp_sum(local[k]);
        if (threadIdx.x == 0)
            sums[k] = term;
    }
    __syncwarp();
}

/* A traversal's stack comes last in the launch's dynamic shared memory. */
inline size_t tf_stack_bytes(const tf_walk *walk, size_t wide)
{
    return TF_STACK_CELLS(wide, walk->sources.depth) * sizeof(uint32_t);
}

template <typename... More>
inline TF_STATUS tf_launch_walk(void (*kernel)(tf_walk, More...), tf_device *device, size_t blocks,
                                dim3 threads, size_t shared_bytes, const tf_walk *walk, tf_error *error,
                                More... more)
{
    if (shared_bytes > 32 << 10) /* a tree over 1000 levels deep must ask for more */
        TF_TRY(tf_check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                             static_cast<int>(shared_bytes)),
                        "walking the tree", error));
    if (blocks > 0)
        kernel<<<static_cast<unsigned>(blocks), threads, shared_bytes, tf_stream(device)>>>(*walk, more...);
    return tf_launched("walking the tree", error);
}

/* The next number of a count that all warps share. */
__device__ inline uint32_t tf_take_number(uint32_t *counter, uint32_t numbers = 1)
{
    return __shfl_sync(TF_WHOLE_WARP, threadIdx.x == 0 ? atomicAdd(counter, numbers) : 0, 0);
}

/* If the regions' lists do not fit their room, the host repeats the walk, so the groups' kernels must write
 * nothing. */
__device__ inline bool tf_regions_fit(const tf_walk &walk)
{
    return walk.report->region_cells <= walk.region_room;
}

/* Some targets in a row. */
struct alignas(8) tf_part_of_group {
    uint32_t first, count;
};

/* The last groups go first, since outliers end the order of keys and are the slowest. */
__device__ inline tf_part_of_group tf_group_in_turn(const tf_walk &walk, uint32_t turn)
{
    const uint32_t *begin = walk.targets.group_begin + (walk.targets.groups - 1 - turn);
    return {begin[0], begin[1] - begin[0]};
}

/* A plain walk for fewer targets than these is hardly quicker. */
constexpr uint32_t TF_PART_TARGETS = 8;

/* Up to so many deferred parts are left to tf_walk_alone. */
constexpr uint32_t TF_FEW_DEFERRED = 32;

/* Until a deferred target is walked, the place of its force holds its part's scale. walk.scales cannot serve,
 * since other blocks overwrite it as they finish. */
__device__ inline tf_force_scale &tf_deferred_scale_at(const tf_walk &walk, uint32_t k)
{
    return reinterpret_cast<tf_force_scale &>(
        walk.force[tf_force_row(&walk, tf_target_index(&walk.targets, k))]);
}

/* With the whole warp. */
__device__ inline void tf_defer(const tf_walk &walk, tf_part_of_group part, uint32_t part_targets)
{
    tf_force_scale scale = tf_no_scale();
#pragma unroll 1
    for (uint32_t k = threadIdx.x; k < part.count; k += TF_WARP)
        tf_add_to_scale(&scale, &walk, tf_target_index(&walk.targets, part.first + k));
    scale = {tf_warp_least(scale.acceleration2), tf_warp_least(scale.depth)};
#pragma unroll 1
    for (uint32_t k = threadIdx.x; k < part.count; k += TF_WARP)
        tf_deferred_scale_at(walk, part.first + k) = scale;
    if (threadIdx.x == 0)
        walk.deferred[atomicAdd(&walk.report->deferred, 1)] = {part.first, static_cast<uint16_t>(part.count),
                                                               static_cast<uint16_t>(part_targets)};
}

__device__ inline void tf_report_work(const tf_walk &walk, uint32_t targets, uint32_t p2p, uint32_t m2p,
                                      uint32_t m2l)
{
    if (threadIdx.x > 0)
        return;
    atomicAdd(&walk.report->p2p, 1ULL * p2p * targets);
    atomicAdd(&walk.report->m2p, 1ULL * m2p * targets);
    atomicAdd(&walk.report->m2l, 1ULL * m2l);
}

/* For targets that have no groups, or else for the deferred ones if those are few. */
TF_STATUS tf_walk_alone(tf_device *device, const tf_walk *walk, tf_error *error);

#endif
