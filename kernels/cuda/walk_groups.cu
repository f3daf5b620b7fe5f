/* The walk for groups, where cells are opened as tf_mac decides. Lanes hold cells while the warp tests them
 * and does M2L, and hold targets, two each, while it does M2P and P2P from shared memory. */
#include "kernels/cuda/walk.cuh"

namespace
{
constexpr int TARGETS = TF_GROUP_BODIES / TF_WARP, NEAR_BATCH = 16;
constexpr int RESIDENT_WARPS = 16; /* for each multiprocessor; sets the register budget */

/* A gap after every eight bodies keeps the lanes that divide a batch in different banks. */
__device__ int padded(int body)
{
    return body + body / 8;
}

struct shared_memory {
    float4 bodies[TF_WARP + TF_WARP / 8];           /* one batch */
    float4 cells[3 * (NEAR_BATCH + TF_WARP)];       /* near cells that wait, in three parts each */
    uint32_t queue[TF_WARP * (TF_LEAF_BODIES + 1)]; /* bodies that wait for a full batch */
    float local[TF_LOCAL_TERMS];
    tf_warp_scan::TempStorage scan;
};

template <tf_softening_kernel shape> struct walker {
    const tf_walk &walk;
    shared_memory &shared;
    uint32_t *const stack;
    const uint32_t first, count;

    const tf_region *region;
    tf_frame frame;
    tf_softening softening;
    tf_target targets[TARGETS];
    uint32_t index[TARGETS];         /* of each target */
    uint32_t lowest_self, self_span; /* the sources that may be targets too */
    float local[TF_LOCAL_TERMS], variance;
    uint32_t p2p, m2p, m2l;

    /* Slot t holds targets 32 t and up. If it is at most half full, several lanes take each target and divide
     * the sources among them: this many, side by side. */
    __device__ int ways(int t) const
    {
        const int filled = static_cast<int>(count) - t * TF_WARP;
        return filled > TF_WARP / 2 ? 1 : filled > TF_WARP / 4 ? 2 : 4;
    }
    __device__ int way(int t) const
    {
        return static_cast<int>(threadIdx.x) & (ways(t) - 1);
    }
    __device__ uint32_t member(int t) const
    {
        return t * TF_WARP + (threadIdx.x >> (ways(t) / 2));
    }
    __device__ bool is_filled(int t) const
    {
        return t * TF_WARP < static_cast<int>(count);
    }

    /* Spare lanes repeat the last target. */
    __device__ void load_group()
    {
        const tf_targets &all = walk.targets;
        tf_body bodies[TARGETS];
        tf_box box = tf_empty_box();
        tf_force_scale scale = tf_no_scale();
        TF_UNROLL
        for (int t = 0; t < TARGETS; t++) {
            index[t] = tf_target_index(&all, first + TF_MIN(member(t), count - 1));
            bodies[t] = all.bodies[index[t]];
            box = tf_join_boxes(box, tf_box_of(&bodies[t]));
            tf_add_to_scale(&scale, &walk, index[t]);
        }
        region = tf_region_of(&walk, first);
        lowest_self = tf_target_index(&all, first);
        self_span = all.bodies == walk.sources.bodies
                        ? tf_target_index(&all, first + count - 1) - lowest_self + 1
                        : 0;
        frame = tf_warp_frame(walk, box, scale, lowest_self);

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

    __device__ void add_pair(int t, const float4 &body, bool is_self)
    {
        const float position[3] = {body.x, body.y, body.z};
        tf_p2p(&targets[t], shape, softening, position, body.w, is_self);
    }

    /* `own` has a bit for each body of the batch that may be one of the targets. */
    __device__ void add_staged_bodies(int t, const uint32_t *sources, int batch, unsigned own)
    {
        constexpr int run = 8;
        const int width = run * ways(t), share = run * way(t);
        for (int begin = 0; begin < batch; begin += width)
            if ((own >> begin & TF_WHOLE_WARP >> (TF_WARP - width)) == 0) {
                TF_UNROLL
                for (int k = 0; k < run; k++)
                    add_pair(t, shared.bodies[padded(begin + share) + k], false);
            } else {
#pragma unroll 4
                for (int k = 0; k < run; k++)
                    add_pair(t, shared.bodies[padded(begin + share) + k],
                             begin + share + k < batch && sources[begin + share + k] == index[t]);
            }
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
        shared.bodies[padded(static_cast<int>(threadIdx.x))] = staged;
        const unsigned own = __ballot_sync(TF_WHOLE_WARP, may_be_self);
        __syncwarp();
        TF_UNROLL
        for (int t = 0; t < TARGETS; t++)
            if (is_filled(t))
                add_staged_bodies(t, sources, batch, own);
        __syncwarp();
        p2p += batch;
    }

    __device__ void queue_near_cells(const tf_multipole &own, bool is_near, int &waiting)
    {
        const unsigned near = __ballot_sync(TF_WHOLE_WARP, is_near);
        if (is_near) {
            float4 *slot = &shared.cells[3 * (waiting + tf_lanes_below(near))];
            slot[0] = make_float4(own.position[0], own.position[1], own.position[2], own.mass);
            slot[1] = make_float4(own.square[0], own.square[1], own.square[2], own.trace);
            slot[2] = make_float4(own.cross[0], own.cross[1], own.cross[2], 0);
        }
        waiting += __popc(near);
    }

    __device__ void add_near_cells(int waiting)
    {
        __syncwarp();
        TF_UNROLL
        for (int t = 0; t < TARGETS; t++) {
#pragma unroll 2
            for (int k = way(t); is_filled(t) && k < waiting; k += ways(t)) {
                const float4 p = shared.cells[3 * k], s = shared.cells[3 * k + 1],
                             c = shared.cells[3 * k + 2];
                const tf_multipole cell = {{p.x, p.y, p.z}, p.w, {s.x, s.y, s.z}, {c.x, c.y, c.z}, s.w, 0};
                tf_m2p(&targets[t], shape, softening, &cell);
            }
        }
        __syncwarp();
        m2p += waiting;
    }

    /* Puts the opened cells' children on the stack, and the opened leaves' bodies in the queue. Children
     * count in the low 16 bits and bodies in the high 16, so that one prefix sum serves both. */
    __device__ void open_cells(const tf_cell &cell, bool is_opened, int &top, int &queued)
    {
        const uint32_t both = is_opened ? cell.children | uint32_t{cell.bodies} << 16 : 0;
        uint32_t before = 0, total = 0;
        tf_warp_scan(shared.scan).ExclusiveSum(both, before, total);
        uint32_t *list =
            cell.children > 0 ? stack + top + (before & 0xffffU) : shared.queue + queued + (before >> 16);
        const uint32_t entries = (both | both >> 16) & 0xffffU;
        tf_write_run<8>(list, cell.first, entries);
        if (entries > 8)
            tf_write_run<TF_LEAF_BODIES - 8>(list + 8, cell.first + 8, entries - 8);
        top += static_cast<int>(total & 0xffffU);
        queued += static_cast<int>(total >> 16);
        __syncwarp();
    }

    __device__ void walk_class(int source_class)
    {
        softening = tf_softening_of(shape, tf_pair_softening(&walk, &frame, source_class));
        uint32_t next = region ? region->begin[source_class] : 0;
        const uint32_t end = region ? region->begin[source_class + 1] : 1;
        /* The region's next cells are fetched a round before they are needed. */
        const auto fetch = [&] {
            return region && next + threadIdx.x < end ? region->cells[next + threadIdx.x] : source_class;
        };
        uint32_t fetched = fetch();
        for (int top = 0, queued = 0, waiting = 0; top > 0 || next < end;) {
            if (top < TF_WARP && next < end) {
                stack[top + threadIdx.x] = fetched;
                top += static_cast<int>(TF_MIN(end - next, TF_WARP));
                next += TF_WARP;
                fetched = fetch();
                __syncwarp();
            }
            uint32_t popped = 0;
            const bool has_cell = tf_pop_cell(stack, top, popped);
            const tf_cell cell = walk.sources.cells[popped];
            const tf_multipole multipole = tf_in_frame(cell, frame);
            const tf_mac_result mac = tf_mac(&multipole, cell.bodies > 0, &frame, walk.opening, softening);
            const bool is_used = has_cell && cell.mass > 0,
                       is_cheap = cell.bodies > 0 && cell.bodies <= TF_CHEAP_LEAF_BODIES;
            const bool is_far = is_used && mac.is_far, is_near = is_used && mac.is_near && !is_cheap;
            variance += is_far || is_near ? mac.variance : 0;

            if (__any_sync(TF_WHOLE_WARP, is_used && !is_far && !is_near))
                open_cells(cell, is_used && !is_far && !is_near, top, queued);
            if (is_far) {
                tf_m2l(local, shape, softening, &multipole);
                m2l++;
            }
            queue_near_cells(multipole, is_near, waiting);

            const bool is_last = top == 0 && next >= end;
            if (waiting >= NEAR_BATCH || is_last) {
                add_near_cells(waiting);
                waiting = 0;
            }
            while (queued >= TF_WARP || (is_last && queued > 0)) {
                const int batch = TF_MIN(queued, TF_WARP);
                queued -= batch;
                add_bodies(shared.queue + queued, batch);
            }
        }
    }

    __device__ static void join_ways(tf_target &target, int lanes)
    {
        for (int distance = 1; distance < lanes; distance *= 2) {
            TF_UNROLL
            for (int a = 0; a < 3; a++)
                target.acceleration[a] += __shfl_xor_sync(TF_WHOLE_WARP, target.acceleration[a], distance);
            target.psi += __shfl_xor_sync(TF_WHOLE_WARP, target.psi, distance);
            target.stiffness =
                fmaxf(target.stiffness, __shfl_xor_sync(TF_WHOLE_WARP, target.stiffness, distance));
        }
    }

    __device__ void store_group()
    {
        tf_sum_lanes(local, shared.local);
        const float group_error = tf_group_error(
            walk.opening, &frame, tf_warp_reduce(variance, [](float a, float b) { return a + b; }), region);
        TF_UNROLL
        for (int t = 0; t < TARGETS; t++) {
            tf_target &target = targets[t];
            join_ways(target, ways(t));
            if (member(t) >= count || way(t) > 0)
                continue;
            tf_l2p(&target, shared.local);
            if (region)
                tf_add_region(&target, &frame, region);
            const float *x = target.position, *a = target.acceleration;
            const tf_target_sums sums = {
                {x[0], x[1], x[2]}, {a[0], a[1], a[2]}, target.psi, target.stiffness};
            tf_store_force(&walk, &frame, index[t], &sums, group_error);
        }
        m2l = tf_warp_reduce(m2l, [](uint32_t a, uint32_t b) { return a + b; });
        if (threadIdx.x == 0) {
            atomicAdd(&walk.report->p2p, 1ULL * p2p * count);
            atomicAdd(&walk.report->m2p, 1ULL * m2p * count);
            atomicAdd(&walk.report->m2l, 1ULL * m2l);
        }
    }

    __device__ void run()
    {
        load_group();
        for (int source_class = 0; source_class < walk.sources.classes.count; source_class++)
            walk_class(source_class);
        store_group();
    }
};

template <tf_softening_kernel shape>
__global__ void __launch_bounds__(TF_WARP, RESIDENT_WARPS) walk_groups(const __grid_constant__ tf_walk walk)
{
    __shared__ shared_memory shared;
    extern __shared__ uint32_t stack[];
    const uint32_t first = walk.targets.group_begin[blockIdx.x],
                   count = walk.targets.group_begin[blockIdx.x + 1] - first;
    walker<shape>{walk, shared, stack, first, count}.run();
}

} // namespace

tf_status tf_cuda_walk_groups(tf_device *device, const tf_walk *walk, tf_error *error)
{
    return tf_launch_walk(walk->law.shape == TF_PLUMMER_KERNEL ? walk_groups<TF_PLUMMER_KERNEL>
                                                               : walk_groups<TF_SPLINE_KERNEL>,
                          walk->targets.groups, device, walk, error);
}
