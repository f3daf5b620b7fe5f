/* The walk for groups: on tensor cores where they can serve, and otherwise plainly.
 *
 * One slow group would hold up the step, while the other warps have nothing left to do. So a group is divided
 * if it counts too much work. */
#include <algorithm>

#include "kernels/cuda/walk/parts.cuh"
#include "kernels/cuda/walk/plain_walk.cuh"
#include "kernels/cuda/walk/records.cuh"

namespace
{
constexpr int RESIDENT_WARPS = 16; /* for each multiprocessor; sets the register budget */
constexpr size_t MOST_ROUNDS = 64; /* of one call */

/* Deferred groups are divided further while that gives no more parts than these. */
constexpr uint32_t ENOUGH_PARTS = 4096;

__device__ uint32_t parts_of(tf_deferred_part deferred, uint32_t entries)
{
    const auto parts_with = [&](uint32_t targets) { return (deferred.count + targets - 1) / targets; };
    return TF_MAX(parts_with(deferred.part_targets),
                  TF_MIN(ENOUGH_PARTS / entries, parts_with(TF_PART_TARGETS)));
}

/* For all groups, or for what the tensor cores have deferred. */
template <tf_softening_kernel shape, bool has_lengths>
__global__ void __launch_bounds__(TF_WARP, RESIDENT_WARPS)
    walk_plainly(const __grid_constant__ tf_walk walk, tf_work_queue *queue, bool is_for_deferred)
{
    extern __shared__ float4 shared[];
    tf_worker worker = {*queue, is_for_deferred ? walk.report->deferred : walk.targets.groups};
    if (!tf_regions_fit(walk) || walk.report->has_groups_left ||
        (is_for_deferred && worker.groups <= TF_FEW_DEFERRED))
        return;
    for (tf_part_of_group part; (part = worker.next()).count > 0;) {
        const bool is_group = part.count == tf_worker::A_GROUP;
        if (is_group && is_for_deferred) {
            const tf_deferred_part deferred = walk.deferred[part.first];
            worker.divide({deferred.first, deferred.count}, parts_of(deferred, worker.groups));
            continue;
        }
        part = is_group ? tf_group_in_turn(walk, part.first) : part;
        if (tf_plain_walker<shape, has_lengths>{walk, *reinterpret_cast<tf_plain_memory *>(shared),
                                                part.first, part.count}
                .run())
            continue;
        worker.divide(part, TF_MIN(part.count, TF_PART_TARGETS));
        if (is_group && threadIdx.x == 0)
            atomicAdd(&walk.report->deferred, 1);
    }
}

tf_status launch_plainly(tf_device *device, const tf_walk *walk, bool is_for_deferred, tf_error *error)
{
    const size_t warps = std::min(size_t{RESIDENT_WARPS} * tf_cuda(device)->multiprocessors,
                                  size_t{TF_PART_TARGETS} * walk->targets.groups),
                 fitting = std::min(warps, walk->workspace_bytes / tf_queue_bytes(1));
    TF_TRY(tf_fill(device, walk->workspace, 0, tf_queue_bytes(fitting), error));
    return tf_launch_walk(TF_INSTANCE_FOR(walk, walk_plainly), device, fitting, TF_WARP,
                          sizeof(tf_plain_memory) + tf_stack_bytes(walk, TF_WIDE_STACK), walk, error,
                          static_cast<tf_work_queue *>(walk->workspace), is_for_deferred);
}

/* Below this tolerance the guard would refuse most groups. A tile has one softening length, and the groups
 * of a sparse pass would leave most of it empty. In a young universe the pulls cancel too well for tf32. */
bool suits_tensor_cores(const tf_device *device, const tf_walk *walk)
{
    return device->has_tensor_cores && !TF_IS_SHORT(walk->law.shape) && !walk->sources.softenings &&
           !walk->sources.lag.bodies && walk->opening.tolerance > 1e-6F && walk->targets.groups > 0;
}

/* The pool and its tasks get what the drafts leave of the workspace. */
tf_round lay_out(const tf_walk *walk, size_t listing_warps)
{
    tf_round round = {static_cast<tf_round_counts *>(walk->workspace)};
    round.drafts = reinterpret_cast<char *>(round.counts + MOST_ROUNDS);
    round.pool_begin = static_cast<uint32_t>(listing_warps * TF_MOST_RECORD_BYTES);
    const size_t tasks_of_drafts = listing_warps * TF_GROUP_BODIES / TF_TILE_TARGETS,
                 left = walk->workspace_bytes - MOST_ROUNDS * sizeof *round.counts - round.pool_begin -
                        tasks_of_drafts * sizeof(tf_task),
                 tasks = left / (TF_LEAST_RECORD_BYTES + sizeof(tf_task));
    round.pool_end = round.pool_begin + static_cast<uint32_t>(tasks * TF_LEAST_RECORD_BYTES);
    round.tasks = reinterpret_cast<tf_task *>(round.drafts + round.pool_end);
    round.task_room = static_cast<uint32_t>(tasks + tasks_of_drafts);
    return round;
}

/* Work grows as the tolerance falls. A round too many costs little, and after too few the report says so. */
tf_status launch_rounds(tf_device *device, const tf_walk *walk, tf_error *error)
{
    const size_t groups = walk->targets.groups,
                 warps = std::min({tf_cuda(device)->traversing_warps,
                                   walk->workspace_bytes / 2 / TF_MOST_RECORD_BYTES, groups});
    const double growth = pow(fmax(2e-4 / walk->opening.tolerance, 1), 0.3),
                 bytes = (200 + 1000 * growth) * static_cast<double>(groups);
    tf_round round = lay_out(walk, warps);
    round.most_work = static_cast<uint32_t>(60000 * growth);
    round.task_work = static_cast<uint32_t>(
        std::clamp<size_t>(5 * groups / 2, 4000, 40000)); /* few groups need small tasks */
    round.light_work = std::min(round.task_work / 4, static_cast<uint32_t>(3500 * growth));
    const size_t rounds =
        std::min(1 + static_cast<size_t>(bytes / (round.pool_end - round.pool_begin)), MOST_ROUNDS);
    TF_TRY(tf_fill(device, round.counts, 0, rounds * sizeof *round.counts, error));
    for (size_t k = 0; k < rounds; k++, round.counts++) {
        TF_TRY(tf_list_near_fields(device, walk, round, warps, k > 0, error));
        TF_TRY(tf_sum_near_fields(device, walk, round, error));
    }
    return TF_OK;
}

} // namespace

tf_status tf_cuda_walk_groups(tf_device *device, const tf_walk *walk, tf_error *error)
{
    if (!walk->targets.group_begin)
        return tf_walk_alone(device, walk, error);
    if (!suits_tensor_cores(device, walk))
        return launch_plainly(device, walk, false, error);
    TF_TRY(launch_rounds(device, walk, error));
    TF_TRY(tf_walk_alone(device, walk, error));
    return launch_plainly(device, walk, true, error);
}
