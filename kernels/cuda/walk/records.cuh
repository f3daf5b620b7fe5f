/* What the two kernels of a walk on tensor cores share. The first traverses the tree, does the far field and
 * lists the near one in a record for each group. The second sums that. Each nearly fills the instruction
 * cache, so they are slower as one kernel, or side by side.
 *
 * They take turns in rounds, each of which fills a pool with records. A group's forces do not depend on its
 * round.
 *
 * From compute capability 9.0 the listing starts while the last light tasks are summed, and waits for them
 * before it touches the pool. Its drafts are free by then, since those that serve as records count as heavy.
 */
#ifndef TF_CUDA_WALK_RECORDS_CUH
#define TF_CUDA_WALK_RECORDS_CUH

#include "kernels/cuda/walk/walk.cuh"

/* The head of a group's record. The opened leaves follow it, and the near cells run back from the end. */
struct alignas(16) tf_record {
    tf_frame frame;
    tf_part_of_group group;
    uint32_t part_targets; /* in each part, if the plain walk has to take the group */
    float error;
    float cell_noise2; /* the near cells' squared round-off, over the allowed one */
    uint32_t lowest_self, self_span, m2l;
    uint32_t leaves[TF_MAX_CLASSES + 1], cells[TF_MAX_CLASSES + 1]; /* where each class begins */
};

static_assert(sizeof(tf_record) <= TF_WARP * sizeof(uint4), "a warp copies it at once");

constexpr uint32_t TF_LEAST_RECORD_BYTES = 256, TF_MOST_RECORD_BYTES = 13 << 10;

struct tf_record_lists {
    uint2 *leaves; /* the first body, and how many */
    uint32_t *last_cell;
};

__device__ inline tf_record_lists tf_lists_of(tf_record *record, uint32_t bytes)
{
    return {reinterpret_cast<uint2 *>(record + 1), reinterpret_cast<uint32_t *>(record) + bytes / 4 - 1};
}

/* What the first kernel leaves in the place of a target's force. */
struct tf_begun_target {
    float4 position; /* w has the bits of the index */
    float4 far;      /* the acceleration and psi */
};
static_assert(sizeof(tf_begun_target) == sizeof(tf_force));

__device__ inline tf_begun_target &tf_begun_target_at(const tf_walk &walk, uint32_t index)
{
    return reinterpret_cast<tf_begun_target *>(walk.force)[tf_force_row(&walk, index)];
}

/* The work of one warp: some tiles of a record's targets. A record with more than task_work has several. */
struct alignas(16) tf_task {
    tf_part_of_group targets;
    uint32_t record, bytes; /* its place after the drafts' beginning, and its size */
};

/* With the whole warp. */
__device__ inline void tf_copy_record(tf_record *to, const tf_record *from)
{
    __syncwarp();
    if (threadIdx.x < sizeof(tf_record) / sizeof(uint4))
        reinterpret_cast<uint4 *>(to)[threadIdx.x] = reinterpret_cast<const uint4 *>(from)[threadIdx.x];
    __syncwarp();
}

/* They start as zeros. */
struct alignas(128) tf_round_counts {
    uint32_t pool_used, heavy, light;
    alignas(32) uint32_t later_tasks; /* that warps have taken after their first */
};

struct tf_round {
    tf_round_counts *counts;
    char *drafts;                  /* a record of the largest size for each warp that lists */
    uint32_t pool_begin, pool_end; /* after the drafts' beginning */
    /* Heavy tasks are listed from the front, and are done first. Light ones are from the end back. */
    tf_task *tasks;
    uint32_t task_room;
    /* The most of a group on tensor cores, of a task and of a light one, in single sources times tiles. */
    uint32_t most_work, task_work, light_work;
};

__device__ inline tf_record *tf_record_at(const tf_round &round, uint32_t place)
{
    return reinterpret_cast<tf_record *>(round.drafts + place);
}

/* The round-off that the guard allows. It follows the tolerance, so a walk that must be more accurate turns
 * to the plain path. */
__device__ inline float tf_allowed_noise(tf_opening opening, const tf_frame &frame)
{
    return fminf(1.5F * opening.round_off, 24 * opening.tolerance) * frame.min_acceleration;
}

TF_STATUS tf_list_near_fields(tf_device *device, const tf_walk *walk, const tf_round &round, size_t warps,
                              bool follows_sum, tf_error *error);
TF_STATUS tf_sum_near_fields(tf_device *device, const tf_walk *walk, const tf_round &round, tf_error *error);

#endif
