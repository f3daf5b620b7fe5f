/* A warp's walk for some targets in plain float32. Between the rounds of the traversal, lanes hold targets,
 * two each, and do M2P and P2P from shared memory. */
#ifndef TF_CUDA_WALK_PLAIN_WALK_CUH
#define TF_CUDA_WALK_PLAIN_WALK_CUH

#include "kernels/cuda/walk/traversal.cuh"

constexpr int TF_RUN = 8, TF_NEAR_BATCH = 16; /* of bodies in one unrolled loop, and of cells */

struct alignas(16) tf_slot_box {
    float centre[3], half[3];
};

/* The stack follows it. */
struct tf_plain_memory {
    float4 bodies[TF_WARP + TF_WARP / TF_RUN];          /* one batch */
    float4 cells[3 * (TF_NEAR_BATCH + TF_WARP)];        /* near cells that wait, in three parts each */
    uint32_t queue[TF_WARP * (TF_MAX_LEAF_BODIES + 1)]; /* bodies that wait for a full batch */
    tf_traversal_memory traversal;
    tf_slot_box boxes[TF_GROUP_BODIES / TF_WARP]; /* these two for a short-range kernel */
    uint32_t special[TF_WARP];                    /* the index of each such body of the batch */
};

template <tf_softening_kernel shape, bool has_lengths> struct tf_plain_walker {
    static constexpr int SLOTS = TF_GROUP_BODIES / TF_WARP;

    const tf_walk &walk;
    tf_plain_memory &shared;
    const uint32_t first, count;

    tf_traversal<shape, has_lengths, true> traversal = {walk, shared.traversal,
                                                        reinterpret_cast<uint32_t *>(&shared + 1)};
    tf_softening softening = {};
    tf_target targets[SLOTS] = {};
    uint32_t index[SLOTS] = {};  /* of each target */
    float length[SLOTS] = {};    /* and its own softening length, if bodies have those */
    int queued = 0, waiting = 0; /* bodies and cells */
    bool has_soft_cells = false; /* among those, one within the spline's support of a target */
    uint32_t p2p = 0, m2p = 0; /* for each target; with a short-range kernel, the first is for all together */

    /* A gap after every run keeps the lanes that divide a batch in different banks. */
    __device__ static int padded(int body)
    {
        return body + body / TF_RUN;
    }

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

    /* The frame holds the targets within 1 of its origin. The margin covers the round-off of these sums. */
    __device__ void bound_slot(int t)
    {
        TF_UNROLL
        for (int a = 0; a < 3; a++) {
            const float above = tf_warp_max(1 + targets[t].position[a]),
                        below = tf_warp_max(1 - targets[t].position[a]);
            if (threadIdx.x == 0) {
                shared.boxes[t].centre[a] = 0.5F * (above - below);
                shared.boxes[t].half[a] = 0.5F * (above + below) - (1 - 4 * FLT_EPSILON);
            }
        }
    }

    __device__ void load_targets()
    {
        traversal.start(first, count, shared.cells);
        TF_UNROLL
        for (int t = 0; t < SLOTS; t++) {
            const float4 x = shared.cells[member(t)];
            targets[t] = {{x.x, x.y, x.z}};
            index[t] = __float_as_uint(x.w);
            if (has_lengths)
                length[t] = tf_to_float(walk.targets.softenings[index[t]] * traversal.frame.per_length);
            if (TF_IS_SHORT(shape))
                bound_slot(t);
        }
        __syncwarp();
    }

    template <tf_softening_kernel formula> __device__ void add_pair(int t, const float4 &body, bool is_self)
    {
        const float position[3] = {body.x, body.y, body.z};
        tf_p2p(&targets[t], formula, softening, position, body.w, is_self);
    }

    /* `special` has a bit for each body that may be a target, or within the spline's support of one. */
    __device__ void add_staged_bodies(int t, const uint32_t *sources, int batch, unsigned special)
    {
        const int width = TF_RUN * ways(t), share = TF_RUN * way(t),
                  selves = traversal.self_span > 0 ? batch : 0;
        for (int begin = 0; begin < batch; begin += width)
            if ((special >> begin & TF_WHOLE_WARP >> (TF_WARP - width)) == 0) {
                TF_UNROLL
                for (int k = 0; k < TF_RUN; k++)
                    add_pair<TF_PLUMMER_KERNEL>(t, shared.bodies[padded(begin + share) + k], false);
            } else {
#pragma unroll(shape == TF_PLUMMER_KERNEL ? 4 : 1)
                for (int k = 0; k < TF_RUN; k++)
                    add_pair<shape>(t, shared.bodies[padded(begin + share) + k],
                                    begin + share + k < selves && sources[begin + share + k] == index[t]);
            }
    }

    /* Each lane brings one body, and a slot takes only those within its reach: the special ones from the end
     * of the batch back, and the others from its front. A NaN is within reach. */
    __device__ void add_bodies_in_reach(int t, float4 body, uint32_t source, bool may_be_target)
    {
        constexpr int run = TF_RUN / 2;
        const float y[3] = {body.x, body.y, body.z};
        float gap2 = 0;
        TF_UNROLL
        for (int a = 0; a < 3; a++) {
            const float gap = fmaxf(fabsf(y[a] - shared.boxes[t].centre[a]) - shared.boxes[t].half[a], 0);
            gap2 += gap * gap;
        }
        const bool is_used = body.w > 0 && gap2 <= softening.cutoff * softening.cutoff,
                   is_special = is_used && (gap2 < softening.support2 || (may_be_target && gap2 == 0));
        const unsigned special = __ballot_sync(TF_WHOLE_WARP, is_special),
                       ordinary = __ballot_sync(TF_WHOLE_WARP, is_used) & ~special;
        const int bodies = __popc(ordinary), specials = __popc(special);
        const unsigned place = is_special ? TF_WARP - 1 - tf_lanes_below(special) : tf_lanes_below(ordinary);
        if (is_used) {
            shared.bodies[place] = body;
            shared.special[place] = traversal.self_span > 0 ? source : UINT32_MAX;
        }
        __syncwarp();
        int k = way(t);
        for (; k - way(t) + run * ways(t) <= bodies; k += run * ways(t)) {
            TF_UNROLL
            for (int j = 0; j < run; j++)
                add_pair<TF_SHORT_NEWTON_KERNEL>(t, shared.bodies[k + j * ways(t)], false);
        }
#pragma unroll 1
        for (; k < bodies; k += ways(t))
            add_pair<TF_SHORT_NEWTON_KERNEL>(t, shared.bodies[k], false);
#pragma unroll 1
        for (k = TF_WARP - specials + way(t); k < TF_WARP; k += ways(t))
            add_pair<shape>(t, shared.bodies[k], shared.special[k] == index[t]);
        __syncwarp();
        p2p += (bodies + specials) * TF_MIN(count - t * TF_WARP, TF_WARP);
    }

    /* Each lane brings the length of one body. */
    __device__ void add_bodies_with_lengths(int t, const uint32_t *sources, int batch, float own)
    {
        for (int first = 0; first < batch; first += ways(t)) {
            const int k = first + way(t);
            const float4 body = shared.bodies[padded(k)];
            const float position[3] = {body.x, body.y, body.z},
                        larger = fmaxf(length[t], __shfl_sync(TF_WHOLE_WARP, own, k));
            tf_p2p(&targets[t], shape, tf_softening_by_lane(shape, larger), position, body.w,
                   k < batch && traversal.self_span > 0 && sources[k] == index[t]);
        }
    }

    /* Spare lanes and massless bodies become massless points at a harmless distance. */
    __device__ void add_bodies(const uint32_t *sources, int batch)
    {
        const tf_frame &frame = traversal.frame;
        float y[3] = {4, 4, 4}, mass = 0, own_length = 0;
        bool is_special = false;
        const uint32_t source = sources[TF_MIN(static_cast<int>(threadIdx.x), batch - 1)];
        if (static_cast<int>(threadIdx.x) < batch) {
            const tf_body body = tf_source_at(&walk.sources, source);
            if (body.mass > 0) {
                TF_UNROLL
                for (int a = 0; a < 3; a++)
                    y[a] = tf_source_offset(&walk, shape, &frame, body.position, a);
                mass = static_cast<float>(body.mass * frame.per_mass);
            }
            if (has_lengths)
                own_length = tf_to_float(walk.sources.softenings[source] * frame.per_length);
            is_special = source - traversal.lowest_self < traversal.self_span ||
                         (shape == TF_SPLINE_KERNEL && tf_gap2(&frame, y) < softening.support2);
        }
        if constexpr (TF_IS_SHORT(shape)) {
            TF_UNROLL
            for (int t = 0; t < SLOTS; t++)
                if (is_filled(t))
                    add_bodies_in_reach(t, make_float4(y[0], y[1], y[2], mass), source, is_special);
            return;
        }
        shared.bodies[padded(static_cast<int>(threadIdx.x))] = make_float4(y[0], y[1], y[2], mass);
        const unsigned special = __ballot_sync(TF_WHOLE_WARP, is_special);
        __syncwarp();
        TF_UNROLL
        for (int t = 0; t < SLOTS; t++)
            if (is_filled(t) && has_lengths)
                add_bodies_with_lengths(t, sources, batch, own_length);
            else if (is_filled(t))
                add_staged_bodies(t, sources, batch, special);
        __syncwarp();
        p2p += batch;
    }

    __device__ void queue_bodies(const tf_visit &visit)
    {
        uint32_t before = 0, total = 0;
        tf_warp_scan(shared.traversal.scan).ExclusiveSum(visit.bodies, before, total);
        for (uint32_t k = 0; k < visit.bodies; k += TF_RUN)
            tf_write_run<TF_RUN>(shared.queue + queued + before + k, visit.first_body + k, visit.bodies - k);
        queued += static_cast<int>(total);
        __syncwarp();
    }

    __device__ void queue_near_cells(const tf_visit &visit)
    {
        const unsigned near = __ballot_sync(TF_WHOLE_WARP, visit.is_near);
        if (visit.is_near) {
            const tf_multipole &own = visit.multipole;
            float4 *slot = &shared.cells[3 * (waiting + tf_lanes_below(near))];
            slot[0] = make_float4(own.position[0], own.position[1], own.position[2], own.mass);
            slot[1] = make_float4(own.square[0], own.square[1], own.square[2], own.trace);
            slot[2] = make_float4(own.cross[0], own.cross[1], own.cross[2], 0);
        }
        waiting += __popc(near);
        if (TF_HAS_SUPPORT(shape))
            has_soft_cells |=
                __any_sync(TF_WHOLE_WARP, visit.is_near && visit.mac.gap2 < softening.support2) != 0;
    }

    template <tf_softening_kernel formula> __device__ void add_near_cells()
    {
        __syncwarp();
        TF_UNROLL
        for (int t = 0; t < SLOTS; t++) {
#pragma unroll(formula == TF_PLUMMER_KERNEL ? 2 : 1)
            for (int k = way(t); is_filled(t) && k < waiting; k += ways(t)) {
                const float4 p = shared.cells[3 * k], s = shared.cells[3 * k + 1],
                             c = shared.cells[3 * k + 2];
                const tf_multipole cell = {{p.x, p.y, p.z}, p.w, {s.x, s.y, s.z}, {c.x, c.y, c.z}, s.w, 0};
                tf_m2p(&targets[t], tf_radial_between(targets[t].position, cell.position, formula, softening),
                       &cell);
            }
        }
        __syncwarp();
        m2p += waiting;
        waiting = 0;
        has_soft_cells = false;
    }

    /* Returns false if the targets are heavy. Their work is summed only once some lane has twice its share of
     * the limit, which spares most reductions. */
    __device__ bool use(const tf_visit &visit)
    {
        if (count > 1 && __any_sync(TF_WHOLE_WARP, traversal.close_work > 2 * TF_HEAVY_WORK / TF_WARP) &&
            traversal.is_heavy())
            return false;
        if (__any_sync(TF_WHOLE_WARP, visit.bodies > 0))
            queue_bodies(visit);
        queue_near_cells(visit);
        if (waiting >= TF_NEAR_BATCH || visit.is_last_round) {
            if (has_soft_cells)
                add_near_cells<shape>();
            else
                add_near_cells<TF_BEYOND_SUPPORT(shape)>();
        }
        while (queued >= TF_WARP || (visit.is_last_round && queued > 0)) {
            const int batch = TF_MIN(queued, TF_WARP);
            queued -= batch;
            add_bodies(shared.queue + queued, batch);
        }
        return true;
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

    __device__ void store_targets()
    {
        const float group_error = traversal.finish();
        TF_UNROLL
        for (int t = 0; t < SLOTS; t++)
            join_ways(targets[t], ways(t));
#pragma unroll 1
        for (int t = 0; t < SLOTS; t++) {
            tf_target target = t == 0 ? targets[0] : targets[1];
            const uint32_t own = t == 0 ? index[0] : index[1];
            if (member(t) >= count || way(t) > 0)
                continue;
            traversal.add_far_field(target, own);
            const float *x = target.position, *a = target.acceleration;
            const tf_target_sums sums = {
                {x[0], x[1], x[2]}, {a[0], a[1], a[2]}, target.psi, target.stiffness};
            tf_store_force(&walk, shape, &traversal.frame, own, &sums, group_error);
        }
        tf_report_work(walk, count, TF_IS_SHORT(shape) ? p2p / count : p2p, m2p, traversal.m2l);
    }

    /* Returns false, and stores nothing, if the targets are heavy or too far apart. */
    __device__ bool run()
    {
        __syncwarp();
        load_targets();
        if (TF_IS_SHORT(shape) && count > 1 && tf_is_too_wide(&walk, &traversal.frame))
            return false;
        for (int source_class = 0; source_class < walk.sources.classes.count; source_class++) {
            softening = tf_softening_in(&walk, &traversal.frame, shape, source_class);
            if (!traversal.walk_class(
                    source_class, softening, [](const tf_visit &) { return true; },
                    [&](const tf_visit &visit) { return use(visit); }))
                return false;
        }
        store_targets();
        return true;
    }
};

#endif
