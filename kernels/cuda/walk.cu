/* The tree walk. A warp walks for one group, and is a block of its own, so the hardware balances the load.
 * Lanes hold cells while it judges them and adds the far ones, and hold targets, two each, while it adds near
 * cells and bodies from shared memory. */
#include <cub/warp/warp_scan.cuh>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/opening.h"

namespace
{

constexpr int LANE_TARGETS = TF_GROUP_BODIES / TF_WARP, WIDE_STACK = 640;
#ifndef RESIDENT
#define RESIDENT 16
#endif
constexpr int RESIDENT_WARPS = RESIDENT; /* for each multiprocessor; sets the register budget */

struct shared_memory {
    float4 sources[3 * TF_WARP]; /* a batch of bodies, or of near cells in three parts each */
    uint32_t queue[TF_WARP * (TF_LEAF_BODIES + 1)]; /* bodies that wait for a full batch */
    float local[TF_LOCAL_TERMS];
    cub::WarpScan<uint32_t>::TempStorage scan;
};

template <tf_kernel kernel, int TARGETS> struct walker {
    const tf_walk &walk;
    shared_memory &shared;
    uint32_t *const stack;
    const uint32_t first, count;

    tf_frame frame;
    tf_softening softening;
    tf_target targets[TARGETS];
    uint32_t index[TARGETS];         /* of each target */
    uint32_t lowest_self, self_span; /* the sources that may be targets too */
    float local[TF_LOCAL_TERMS];
    uint32_t pairs, near_cells, far_cells;

    /* Spare lanes repeat the last target. */
    __device__ void load_group()
    {
        const tf_targets &all = walk.targets;
        tf_body bodies[TARGETS];
        tf_box box = tf_empty_box();
        double least_square = INFINITY;
        TF_UNROLL
        for (int t = 0; t < TARGETS; t++) {
            index[t] = tf_target_index(&all, first + TF_MIN(t * TF_WARP + threadIdx.x, count - 1));
            bodies[t] = all.bodies[index[t]];
            box = tf_join_boxes(box, tf_box_of(&bodies[t]));
            least_square = fmin(least_square, tf_previous_square(&walk, all.row[index[t]]));
        }
        box = tf_warp_box(box);
        least_square = tf_warp_reduce(least_square, [](double a, double b) { return fmin(a, b); });
        lowest_self = tf_target_index(&all, first);
        self_span = all.bodies == walk.sources.bodies
                        ? tf_target_index(&all, first + count - 1) - lowest_self + 1
                        : 0;
        frame = tf_frame_of(&walk, &box, lowest_self, least_square);

        float radius2 = 0;
        TF_UNROLL
        for (int t = 0; t < TARGETS; t++) {
            TF_UNROLL
            for (int a = 0; a < 3; a++)
                targets[t].position[a] = tf_offset(&frame, bodies[t].position, a);
            radius2 = fmaxf(radius2, tf_dot(targets[t].position, targets[t].position));
        }
        frame.radius = sqrtf(tf_warp_reduce(radius2, [](float a, float b) { return fmaxf(a, b); }));
    }

    __device__ void add_body(int k, uint32_t source, bool may_be_self)
    {
        const float4 body = shared.sources[k];
        const float position[3] = {body.x, body.y, body.z};
        TF_UNROLL
        for (int t = 0; t < TARGETS; t++)
            tf_add_body(&targets[t], kernel, softening, position, body.w, may_be_self && source == index[t]);
    }

    /* Spare lanes and massless bodies become massless points at a harmless distance. */
    __device__ void add_bodies(const uint32_t *sources, int batch)
    {
        float4 staged = make_float4(4, 4, 4, 0);
        bool may_be_self = false;
        if (static_cast<int>(threadIdx.x) < batch) {
            const uint32_t source = sources[threadIdx.x];
            const tf_body body = walk.sources.bodies[source];
            may_be_self = source - lowest_self < self_span;
            if (body.mass > 0)
                staged = make_float4(tf_offset(&frame, body.position, 0), tf_offset(&frame, body.position, 1),
                                     tf_offset(&frame, body.position, 2),
                                     static_cast<float>(body.mass * frame.per_mass));
        }
        shared.sources[threadIdx.x] = staged;
        const unsigned own = __ballot_sync(TF_WHOLE_WARP, may_be_self);
        __syncwarp();
        constexpr int run = 8;
        for (int begin = 0; begin < batch; begin += run)
            if ((own >> begin & ((1U << run) - 1)) == 0) {
                TF_UNROLL
                for (int k = 0; k < run; k++)
                    add_body(begin + k, 0, false);
            } else {
#pragma unroll 2
                for (int k = begin; k < TF_MIN(begin + run, batch); k++)
                    add_body(k, sources[k], true);
            }
        __syncwarp();
        pairs += batch;
    }

    __device__ void add_near_cells(const tf_multipole &own, bool is_near)
    {
        const unsigned near = __ballot_sync(TF_WHOLE_WARP, is_near);
        if (near == 0)
            return;
        if (is_near) {
            float4 *slot = &shared.sources[3 * __popc(near & ((1U << threadIdx.x) - 1))];
            slot[0] = make_float4(own.position[0], own.position[1], own.position[2], own.mass);
            slot[1] = make_float4(own.square[0], own.square[1], own.square[2], own.trace);
            slot[2] = make_float4(own.cross[0], own.cross[1], own.cross[2], 0);
        }
        __syncwarp();
        for (int k = 0; k < __popc(near); k++) {
            const float4 p = shared.sources[3 * k], s = shared.sources[3 * k + 1],
                         c = shared.sources[3 * k + 2];
            const tf_multipole cell = {{p.x, p.y, p.z}, p.w, {s.x, s.y, s.z}, {c.x, c.y, c.z}, s.w, 0};
            TF_UNROLL
            for (int t = 0; t < TARGETS; t++)
                tf_add_near_cell(&targets[t], kernel, softening, &cell);
        }
        __syncwarp();
        near_cells += __popc(near);
    }

    __device__ tf_multipole in_frame(const tf_cell &cell) const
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

    /* Puts the children of the opened cells on the stack, and the bodies of the opened leaves in the queue.
     */
    __device__ void open_cells(const tf_cell &cell, bool is_opened, int &top, int &queued)
    {
        const uint32_t both =
            is_opened ? cell.children | uint32_t{cell.bodies} << 16 : 0; /* one scan for two */
        uint32_t before = 0, total = 0;
        cub::WarpScan<uint32_t>(shared.scan).ExclusiveSum(both, before, total);
        uint32_t *list =
            cell.children > 0 ? stack + top + (before & 0xffffU) : shared.queue + queued + (before >> 16);
        const uint32_t entries = (both | both >> 16) & 0xffffU;
        for (uint32_t k = 0; k < entries; k++)
            list[k] = cell.first + k;
        top += static_cast<int>(total & 0xffffU);
        queued += static_cast<int>(total >> 16);
        __syncwarp();
    }

    __device__ void walk_species(int species)
    {
        softening = tf_softening_of(kernel, tf_pair_softening(&walk, &frame, species));
        if (threadIdx.x == 0)
            stack[0] = static_cast<uint32_t>(species);
        __syncwarp();
        for (int top = 1, queued = 0; top > 0;) {
            const int popped = tf_cells_to_pop(top, WIDE_STACK, TF_WARP),
                      lane = static_cast<int>(threadIdx.x);
            top -= popped;
            const tf_cell cell = walk.sources.cells[stack[top + TF_MIN(lane, popped - 1)]];
            __syncwarp();
            const tf_multipole multipole = in_frame(cell);
            const tf_verdict verdict = tf_judge(&multipole, cell.bodies > 0, &frame, walk.opening, softening);
            const bool is_used = lane < popped && cell.mass > 0;
            const bool is_far = is_used && verdict.is_far,
                       is_near = is_used && verdict.is_near && !tf_is_cheap_leaf(&cell);

            if (__any_sync(TF_WHOLE_WARP, is_used && !is_far && !is_near))
                open_cells(cell, is_used && !is_far && !is_near, top, queued);
            if (is_far) {
                tf_add_far_cell(local, kernel, softening, &multipole);
                far_cells++;
            }
            add_near_cells(multipole, is_near);
            while (queued >= TF_WARP || (top == 0 && queued > 0)) {
                const int batch = TF_MIN(queued, TF_WARP);
                queued -= batch;
                add_bodies(shared.queue + queued, batch);
            }
        }
    }

    /* Sums each term over the lanes. With 32 terms, halving both at once takes 31 shuffles instead of 160. */
    __device__ void share_local_expansion()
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
        shared.local[threadIdx.x] = local[0];
        TF_UNROLL
        for (int k = TF_WARP; k < TF_LOCAL_TERMS; k++) {
            const float term = tf_warp_reduce(local[k], [](float a, float b) { return a + b; });
            if (threadIdx.x == 0)
                shared.local[k] = term;
        }
        __syncwarp();
    }

    __device__ void store_group()
    {
        share_local_expansion();
        TF_UNROLL
        for (int t = 0; t < TARGETS; t++) {
            if (t * TF_WARP + threadIdx.x >= count)
                continue;
            tf_target &target = targets[t];
            tf_add_local_expansion(&target, shared.local);
            const float *x = target.position, *a = target.acceleration;
            const tf_outcome outcome = {{x[0], x[1], x[2]}, {a[0], a[1], a[2]}, target.psi, target.stiffness};
            const uint32_t row = walk.targets.row[index[t]];
            walk.field[row] = tf_field_of(&walk, &frame, &outcome);
            if (tf_is_doubtful(&walk, &outcome))
                walk.doubtful_rows[atomicAdd(&walk.report->doubtful, 1)] = row;
        }
        far_cells = tf_warp_reduce(far_cells, [](uint32_t a, uint32_t b) { return a + b; });
        if (threadIdx.x == 0) {
            atomicAdd(&walk.report->pairs, 1ULL * pairs * count);
            atomicAdd(&walk.report->near_cells, 1ULL * near_cells * count);
            atomicAdd(&walk.report->far_cells, 1ULL * far_cells);
        }
    }

    __device__ void run()
    {
        load_group();
        for (int species = 0; species < walk.sources.species.count; species++)
            walk_species(species);
        store_group();
    }
};

template <tf_kernel kernel>
__global__ void __launch_bounds__(TF_WARP, RESIDENT_WARPS) walk_groups(const __grid_constant__ tf_walk walk)
{
    __shared__ shared_memory shared;
    extern __shared__ uint32_t stack[];
    const uint32_t first = walk.targets.group_begin[blockIdx.x],
                   count = walk.targets.group_begin[blockIdx.x + 1] - first;
    walker<kernel, LANE_TARGETS>{walk, shared, stack, first, count}.run();
}

} // namespace

tf_status tf_cuda_walk(tf_device *device, const tf_walk *walk, tf_error *error)
{
    if (walk->targets.groups == 0)
        return TF_OK;
    const auto kernel = walk->law.kernel == TF_KERNEL_PLUMMER ? walk_groups<TF_KERNEL_PLUMMER>
                                                              : walk_groups<TF_KERNEL_SPLINE>;
    const size_t stack_bytes = TF_STACK_CELLS(WIDE_STACK, walk->sources.depth) * sizeof(uint32_t);
    if (stack_bytes + sizeof(shared_memory) > 48 << 10) /* a tree over 1500 levels deep must ask for more */
        TF_TRY(tf_check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                             static_cast<int>(stack_bytes)),
                        "walking the tree", error));
    kernel<<<walk->targets.groups, TF_WARP, stack_bytes, tf_stream(device)>>>(*walk);
    return tf_launched("walking the tree", error);
}
