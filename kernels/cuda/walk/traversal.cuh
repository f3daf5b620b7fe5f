/* A group's traversal of the tree, where cells are opened as tf_mac decides. Each lane tests one cell, and
 * does M2L if that is far. What happens to the near field is up to plain_walk.cuh or list_near_fields.cu. */
#ifndef TF_CUDA_WALK_TRAVERSAL_CUH
#define TF_CUDA_WALK_TRAVERSAL_CUH

#include "kernels/cuda/walk/walk.cuh"

constexpr int TF_WIDE_STACK = 480; /* see TF_STACK_CELLS */

struct tf_traversal_memory {
    const tf_region *region;  /* or null */
    const uint32_t *list_end; /* of its cells of the present class */
    float local[TF_LOCAL_TERMS];
    /* Bit 32 + index - lowest_self is set once that target's own leaf is opened. The spare word at each end
     * takes the leaves that overlap the group's ends. */
    uint32_t met[TF_GROUP_BODIES / 32 + 2];
    tf_warp_scan::TempStorage scan;
};

/* One lane's cell of a round. */
struct tf_visit {
    uint32_t index, first_body, bodies; /* the last is 0 unless it is an opened leaf */
    tf_multipole multipole;
    tf_mac_result mac;
    bool is_near, is_last_round;
};

template <tf_softening_kernel shape, bool has_lengths, bool may_be_sparse> struct tf_traversal {
    const tf_walk &walk;
    tf_traversal_memory &shared;
    uint32_t *const stack;

    tf_frame frame = {};
    uint32_t lowest_self = 0, self_span = 0; /* the sources that may be targets too */
    float local[TF_LOCAL_TERMS] = {}, variance = 0;
    uint32_t m2l = 0, close_work = 0; /* for the second, see tf_is_within_reach */

    /* Finds the frame, and puts the targets in `targets`, with the bits of the index in w. Spare entries
     * repeat the last. */
    __device__ void start(uint32_t first, uint32_t count, float4 *targets)
    {
        constexpr int slots = TF_GROUP_BODIES / TF_WARP;
        const tf_targets &all = walk.targets;
        lowest_self = tf_target_index(&all, first);
        self_span = all.bodies == walk.sources.bodies
                        ? tf_target_index(&all, first + count - 1) - lowest_self + 1
                        : 0;
        tf_frame_finder finder = {walk, lowest_self};
        uint32_t index[slots];
        tf_body bodies[slots];
        TF_UNROLL
        for (int t = 0; t < slots; t++) {
            index[t] = tf_target_index(&all, first + TF_MIN(t * TF_WARP + threadIdx.x, count - 1));
            bodies[t] = all.bodies[index[t]];
            finder.add(bodies[t], index[t]);
        }
        const tf_region *region = tf_warp_region_of(walk, first);
        if (threadIdx.x == 0)
            shared.region = region;
        frame = finder.finish();
        if (has_lengths)
            tf_warp_take_softenings(frame, walk, first, first + count);
        float radius2 = 0;
        TF_UNROLL
        for (int t = 0; t < slots; t++) {
            const double *position = bodies[t].position;
            const float x[3] = {tf_offset(&frame, position, 0), tf_offset(&frame, position, 1),
                                tf_offset(&frame, position, 2)};
            radius2 = fmaxf(radius2, tf_dot(x, x));
            targets[t * TF_WARP + threadIdx.x] = make_float4(x[0], x[1], x[2], __uint_as_float(index[t]));
        }
        frame.radius = sqrtf(tf_warp_max(radius2));
        if (threadIdx.x < sizeof shared.met / sizeof *shared.met)
            shared.met[threadIdx.x] = 0;
        __syncwarp();
    }

    __device__ void note_own_leaf(const tf_visit &visit)
    {
        const uint32_t bit = visit.first_body - lowest_self + 32;
        if (visit.bodies == 0 || bit >= self_span + 32)
            return;
        const uint32_t members = UINT32_MAX >> (32 - visit.bodies);
        atomicOr(&shared.met[bit / 32], members << bit % 32);
        atomicOr(&shared.met[bit / 32 + 1], __funnelshift_l(members, 0, bit));
    }

    /* Calls use(visit) after each round, and stops if that returns false. A cell that the MAC finds near is
     * opened all the same unless may_be_near(visit). */
    template <typename MayBeNear, typename Use>
    __device__ bool walk_class(int source_class, tf_softening softening, MayBeNear may_be_near, Use use)
    {
        /* The region's next cells are fetched a round before they are needed. */
        const tf_region *region = shared.region;
        int left =
            region ? static_cast<int>(region->begin[source_class + 1] - region->begin[source_class]) : 1;
        const auto fetch = [&] {
            const tf_region *own = shared.region;
            return own && static_cast<int>(threadIdx.x) < left
                       ? shared.list_end[static_cast<int>(threadIdx.x) - left]
                       : source_class;
        };
        __syncwarp();
        if (region && threadIdx.x == 0)
            shared.list_end = walk.region_cells + region->first + region->begin[source_class + 1];
        __syncwarp();
        uint32_t fetched = fetch();
        for (int top = 0; top > 0 || left > 0;) {
            if (top < TF_WARP && left > 0) {
                stack[top + threadIdx.x] = fetched;
                top += TF_MIN(left, TF_WARP);
                left -= TF_WARP;
                fetched = fetch();
                __syncwarp();
            }
            tf_visit visit;
            const bool has_cell = tf_pop_cell(stack, top, TF_WIDE_STACK, visit.index);
            const tf_cell cell =
                may_be_sparse ? tf_present_cell(walk, visit.index) : tf_load_cell(walk, visit.index);
            visit.multipole = tf_in_frame<shape>(cell, walk, frame);
            const tf_mac_result &mac = visit.mac =
                tf_judge_cell<shape, has_lengths>(cell, visit.multipole, walk, frame, softening);
            const bool is_used = has_cell && cell.mass > 0 && !mac.is_beyond,
                       is_cheap = cell.bodies > 0 && cell.bodies <= TF_CHEAP_LEAF_BODIES;
            const bool is_far = is_used && mac.is_far;
            visit.is_near = is_used && mac.is_near && !is_cheap && may_be_near(visit);
            const bool is_opened = is_used && !is_far && !visit.is_near;
            visit.first_body = cell.first;
            visit.bodies = is_opened ? cell.bodies : 0;
            variance += is_far || visit.is_near ? mac.variance : 0;
            close_work += !tf_is_within_reach(mac, &frame) ? 0 : visit.is_near ? TF_CELL_WORK : visit.bodies;
            note_own_leaf(visit);

            const uint32_t children = is_opened ? cell.children : 0;
            if (__any_sync(TF_WHOLE_WARP, children > 0)) {
                uint32_t before = 0, total = 0;
                tf_warp_scan(shared.scan).ExclusiveSum(children, before, total);
                tf_write_run<8>(stack + top + before, cell.first, children);
                top += static_cast<int>(total);
                __syncwarp();
            }
            if (is_far) {
                tf_m2l(local, shape, softening, &visit.multipole);
                m2l++;
            }
            visit.is_last_round = top == 0 && left <= 0;
            if (!use(visit))
                return false;
        }
        return true;
    }

    __device__ bool is_heavy() const
    {
        return tf_warp_sum(close_work) > TF_HEAVY_WORK;
    }

    /* Returns the estimated error of the accelerations. */
    __device__ float finish()
    {
        tf_sum_lanes(local, shared.local);
        m2l = tf_warp_sum(m2l);
        return tf_group_error(walk.opening, &frame, tf_warp_sum(variance), shared.region);
    }

    /* After `finish`: L2P, for the group and for its region. */
    __device__ void add_far_field(tf_target &target, uint32_t index) const
    {
        tf_l2p(&target, shared.local);
        if (shared.region)
            tf_add_region(&target, &frame, shared.region);
        const uint32_t bit = index - lowest_self + 32;
        if (self_span > 0 && (shared.met[bit / 32] >> bit % 32 & 1) == 0)
            target.psi -= tf_own_psi(&walk, shape, &frame, index);
    }
};

#endif
