/* The walk for groups in two kernels. The first traverses the tree, does the far field and lists the near
 * one. The second sums that on tensor cores. In one kernel they would overflow the instruction cache.
 *
 * Each group of a batch has a record of one size. A group whose lists do not fit, or whose round-off the
 * guard refuses, is deferred to the plain walk. Neither depends on the other groups, so runs repeat. */
#include "kernels/cuda/walk/tensor_sum.cuh"
#include "kernels/cuda/walk/traversal.cuh"

namespace
{
constexpr int SUMMING_WARPS = 16; /* for each multiprocessor; sets the register budget */
constexpr int LEAVES_AT_ONCE = 6 * TF_WARP;
static_assert(TF_LEAF_BODIES <= 32, "a word of bits serves each leaf");

/* Then come each target's position and far field, the opened leaves, and from the end back the near cells. */
struct alignas(16) record {
    tf_frame frame;
    float error;
    float cell_noise2; /* the near cells' squared round-off, over the allowed one */
    uint32_t count;    /* of the targets; 0 if the group is deferred */
    uint32_t lowest_self, self_span, m2l;
    uint32_t leaves[TF_MAX_CLASSES + 1], cells[TF_MAX_CLASSES + 1]; /* where each class begins */
};

struct batch {
    char *records;
    uint32_t first_group, record_bytes;
};

struct lists {
    record *head;
    float4 *positions, *far;
    uint2 *leaves; /* the first body, and how many */
    uint32_t *last_cell;
};

__device__ lists lists_of(batch groups, uint32_t count)
{
    auto *head = reinterpret_cast<record *>(groups.records + size_t{blockIdx.x} * groups.record_bytes);
    auto *positions = reinterpret_cast<float4 *>(head + 1);
    return {head, positions, positions + count, reinterpret_cast<uint2 *>(positions + 2 * count),
            reinterpret_cast<uint32_t *>(head) + groups.record_bytes / 4 - 1};
}

/* With the whole warp. A null `from` stands for zeros. */
__device__ void copy_record(record *to, const record *from)
{
    __syncwarp();
    if (threadIdx.x < sizeof(record) / sizeof(uint4))
        reinterpret_cast<uint4 *>(to)[threadIdx.x] =
            from ? reinterpret_cast<const uint4 *>(from)[threadIdx.x] : uint4{};
    __syncwarp();
}

/* The round-off that the guard allows. It follows the tolerance, so a walk that must be more accurate turns
 * to the plain path. */
__device__ float allowed_noise(tf_opening opening, const tf_frame &frame)
{
    return fminf(1.5F * opening.round_off, 24 * opening.tolerance) * frame.min_acceleration;
}

template <tf_softening_kernel shape>
__global__ void __launch_bounds__(TF_WARP, TF_TRAVERSING_WARPS)
    list_near_field(const __grid_constant__ tf_walk walk, batch groups)
{
    __shared__ tf_traversal_memory shared;
    __shared__ float4 targets[TF_GROUP_BODIES];
    __shared__ record head;
    extern __shared__ uint32_t stack[];
    copy_record(&head, nullptr);
    const uint32_t group = groups.first_group + blockIdx.x;
    const uint32_t first = walk.targets.group_begin[group],
                   count = walk.targets.group_begin[group + 1] - first;
    const lists out = lists_of(groups, count);
    const auto room =
        static_cast<uint32_t>(out.last_cell - reinterpret_cast<uint32_t *>(out.leaves)) - 2 * TF_WARP;
    tf_traversal<shape, false, false> traversal = {walk, shared, stack};
    traversal.start(first, count, targets);
    const tf_frame &frame = traversal.frame;

    uint32_t leaves = 0, cells = 0;
    /* A cell that would take much of the allowed round-off is opened, since that of its children adds in
     * squares. So is one too far away for float16. */
    const float per_allowed = __fdividef(1, allowed_noise(walk.opening, frame));
    float noise = 0, noise2 = 0;
    const auto may_be_near = [&](const tf_visit &visit) {
        noise = tf_cell_noise(visit.multipole, visit.mac) * per_allowed;
        return noise < 0.1F && visit.mac.to_gap2 > 2 / TF_MAX_SQUARE;
    };
    const auto list = [&](const tf_visit &visit) {
        const unsigned with_leaf = __ballot_sync(TF_WHOLE_WARP, visit.bodies > 0),
                       with_cell = __ballot_sync(TF_WHOLE_WARP, visit.is_near);
        if (visit.bodies > 0)
            out.leaves[leaves + tf_lanes_below(with_leaf)] = make_uint2(visit.first_body, visit.bodies);
        if (visit.is_near) {
            *(out.last_cell - (cells + tf_lanes_below(with_cell))) = visit.index;
            noise2 += noise * noise;
        }
        leaves += __popc(with_leaf);
        cells += __popc(with_cell);
        return 2 * leaves + cells <= room;
    };
    bool fits = true;
    for (int source_class = 0; fits && source_class <= walk.sources.classes.count; source_class++) {
        if (threadIdx.x == 0) {
            head.leaves[source_class] = leaves;
            head.cells[source_class] = cells;
        }
        if (source_class == walk.sources.classes.count)
            break;
        const tf_softening softening = tf_softening_of(shape, tf_pair_softening(&walk, &frame, source_class));
        fits = traversal.walk_class(source_class, softening, may_be_near, list);
    }
    noise2 = tf_warp_sum(noise2);
    if (!fits || !(noise2 < 1)) {
        copy_record(out.head, nullptr);
        return tf_defer(walk, group, !fits && 2 * tf_warp_sum(traversal.close_work) > TF_HEAVY_WORK);
    }

    const float error = traversal.finish();
    if (threadIdx.x == 0) {
        head.frame = frame;
        head.error = error;
        head.cell_noise2 = noise2;
        head.count = count;
        head.lowest_self = traversal.lowest_self;
        head.self_span = traversal.self_span;
        head.m2l = traversal.m2l;
    }
    copy_record(out.head, &head);
#pragma unroll 1
    for (uint32_t k = threadIdx.x; k < count; k += TF_WARP) {
        const float4 x = targets[k];
        tf_target target = {{x.x, x.y, x.z}};
        traversal.add_far_field(target, __float_as_uint(x.w));
        out.positions[k] = x;
        out.far[k] =
            make_float4(target.acceleration[0], target.acceleration[1], target.acceleration[2], target.psi);
    }
}

struct summing_memory {
    tf_tensor_memory tensor;
    record head;
    /* The bodies of some leaves are numbered in one sequence. */
    uint32_t starts[LEAVES_AT_ONCE]; /* a bit for each number at which a leaf starts */
    uint32_t shifts[LEAVES_AT_ONCE]; /* by leaf: a body's index, less its number */
    tf_warp_scan::TempStorage scan;
};

template <tf_softening_kernel shape> struct summer {
    const tf_walk &walk;
    summing_memory &shared;
    const lists &in;
    tf_tensor_sum<shape> sum;
    const record &head = shared.head;
    uint32_t p2p = 0;

    /* Returns how many bodies the leaves have. */
    __device__ uint32_t number_bodies(const uint2 *leaves, uint32_t count)
    {
        TF_UNROLL
        for (int k = 0; k < LEAVES_AT_ONCE; k += TF_WARP)
            shared.starts[k + threadIdx.x] = 0;
        __syncwarp();
        const auto fetch = [&](uint32_t k) { return k < count ? leaves[k] : uint2{}; };
        uint2 next = fetch(threadIdx.x);
        uint32_t bodies = 0;
#pragma unroll 1
        for (uint32_t k = threadIdx.x; k - threadIdx.x < count; k += TF_WARP) {
            const uint2 leaf = next;
            next = fetch(k + TF_WARP);
            uint32_t before = 0, total = 0;
            tf_warp_scan(shared.scan).ExclusiveSum(leaf.y, before, total);
            const uint32_t number = bodies + before;
            shared.shifts[k] = leaf.x - number;
            if (k < count)
                atomicOr(&shared.starts[number / 32], 1U << number % 32);
            bodies += total;
        }
        __syncwarp();
        return bodies;
    }

    /* Each batch is loaded while the one before is summed. Spare lanes and massless bodies become massless
     * points at a harmless distance. */
    __device__ void add_leaves(const uint2 *leaves, uint32_t count)
    {
        const uint32_t bodies = number_bodies(leaves, count);
        uint32_t passed = 0, index = 0;
        const auto load = [&](uint32_t number) {
            const uint32_t starts = shared.starts[number / 32];
            index = shared.shifts[passed + __popc(starts << (31 - threadIdx.x)) - 1] +
                    TF_MIN(number + threadIdx.x, bodies - 1);
            passed += __popc(starts);
            return walk.sources.bodies[index];
        };
        tf_body body = load(0);
        const tf_frame frame = head.frame;
        const uint32_t lowest_self = head.lowest_self, self_span = head.self_span;
#pragma unroll 1
        for (uint32_t number = 0; number < bodies; number += TF_WARP) {
            const float mass = number + threadIdx.x < bodies ? tf_to_float(body.mass * frame.per_mass) : 0,
                        x = tf_offset(&frame, body.position, 0);
            const float y[3] = {mass > 0 ? x : 4, tf_offset(&frame, body.position, 1),
                                tf_offset(&frame, body.position, 2)};
            const uint32_t self = index - lowest_self < self_span ? index : UINT32_MAX;
            if (number + TF_WARP < bodies)
                body = load(number + TF_WARP);
            sum.add_bodies(y, mass, self);
        }
        p2p += bodies;
    }

    __device__ void add_cells(uint32_t first, uint32_t end)
    {
        const auto fetch = [&](uint32_t k) {
            return k < end ? *(in.last_cell - TF_MIN(k + threadIdx.x, end - 1)) : 0;
        };
#pragma unroll 1
        for (uint32_t index = fetch(first); first < end; first += TF_WARP) {
            tf_multipole cell = tf_in_frame(tf_load_cell(walk, index), head.frame);
            index = fetch(first + TF_WARP);
            cell.mass = first + threadIdx.x < end ? cell.mass : 0;
            sum.add_cells(cell, end - first,
                          shape == TF_SPLINE_KERNEL &&
                              tf_gap2(&head.frame, cell.position) < sum.softening.support2);
        }
    }

    /* Returns false, and stores nothing, if the guard refuses. */
    __device__ bool run()
    {
        const int classes = walk.sources.classes.count;
        for (uint32_t k = threadIdx.x; k < TF_GROUP_BODIES; k += TF_WARP)
            shared.tensor.targets[k] = in.positions[TF_MIN(k, sum.count - 1)];
        __syncwarp();
        sum.load_targets();
        bool is_precise = true;
        for (int s = 0; s < classes; s++) {
            sum.softening = tf_softening_of(shape, tf_pair_softening(&walk, &head.frame, s));
            /* A scaled square is at least 2^12, and must not seem to lie within the support. */
            is_precise = is_precise && sum.softening.support2 < 0x1p11F;
            for (uint32_t leaf = head.leaves[s]; leaf < head.leaves[s + 1]; leaf += LEAVES_AT_ONCE)
                add_leaves(in.leaves + leaf, TF_MIN(head.leaves[s + 1] - leaf, LEAVES_AT_ONCE));
        }
        sum.find_monomials();
        for (int s = 0; s < classes; s++) {
            sum.softening = tf_softening_of(shape, tf_pair_softening(&walk, &head.frame, s));
            add_cells(head.cells[s], head.cells[s + 1]);
        }
        sum.finish();

        const auto softening = static_cast<float>(head.frame.softening * head.frame.per_length);
        const float per_allowed = __fdividef(1, allowed_noise(walk.opening, head.frame));
        is_precise = is_precise && sum.is_in_range();
#pragma unroll 1
        for (uint32_t k = threadIdx.x; k < sum.count; k += TF_WARP) {
            const float of_bodies = sum.round_off(k, softening * softening) * per_allowed;
            is_precise = is_precise && of_bodies * of_bodies + head.cell_noise2 < 1;
        }
        if (!__all_sync(TF_WHOLE_WARP, is_precise))
            return false;
#pragma unroll 1
        for (uint32_t k = threadIdx.x; k < sum.count; k += TF_WARP) {
            const tf_target_sums sums = sum.result(k, in.far[k]);
            tf_store_force(&walk, &head.frame, __float_as_uint(shared.tensor.targets[k].w), &sums,
                           head.error);
        }
        tf_report_work(walk, sum.count, p2p, head.cells[classes], head.m2l);
        return true;
    }
};

template <tf_softening_kernel shape>
__global__ void __launch_bounds__(TF_WARP, SUMMING_WARPS)
    sum_near_field(const __grid_constant__ tf_walk walk, batch groups)
{
    __shared__ summing_memory shared;
    copy_record(&shared.head, lists_of(groups, 0).head);
    const uint32_t count = shared.head.count;
    const lists in = lists_of(groups, count);
    if (count > 0 && !summer<shape>{walk, shared, in, {shared.tensor, count}}.run())
        tf_defer(walk, groups.first_group + blockIdx.x, false);
}

tf_status wait_for(cudaStream_t waiting, cudaStream_t other, cudaEvent_t event, tf_error *error)
{
    TF_TRY(tf_check(cudaEventRecord(event, other), "walking the tree", error));
    return tf_check(cudaStreamWaitEvent(waiting, event), "walking the tree", error);
}

template <tf_softening_kernel shape>
tf_status walk_batches(tf_device *device, const tf_walk *walk, tf_error *error)
{
    /* Lists grow as the tolerance falls. Records are larger where that makes no more batches. */
    const size_t groups = walk->targets.groups, least = walk->opening.tolerance < 5e-5F ? 18 << 10 : 12 << 10;
    const size_t record_bytes =
        TF_MIN(TF_MAX(walk->list_bytes / groups / 128 * 128, least), size_t{32} << 10);
    /* Batches go to two streams in turn, so that each fills the GPU as the other's kernel runs out. */
    const size_t room = walk->list_bytes / record_bytes,
                 batches = groups <= room ? 1 : 2 * tf_blocks_for(groups, room / 2 * 2);

    tf_cuda_device *gpu = tf_cuda(device);
    if (batches > 1)
        TF_TRY(wait_for(gpu->side_stream, gpu->stream, gpu->handover, error));
    for (size_t k = 0; k < batches; k++) {
        cudaStream_t stream = k % 2 ? gpu->side_stream : gpu->stream;
        const batch some = {static_cast<char *>(walk->lists) + k % 2 * (room / 2) * record_bytes,
                            static_cast<uint32_t>(groups * k / batches), static_cast<uint32_t>(record_bytes)};
        const auto count = static_cast<unsigned>(groups * (k + 1) / batches - some.first_group);
        TF_TRY(tf_launch_walk(list_near_field<shape>, count, TF_WIDE_STACK, stream, walk, error, some));
        sum_near_field<shape><<<count, TF_WARP, 0, stream>>>(*walk, some);
    }
    if (batches > 1)
        TF_TRY(wait_for(gpu->stream, gpu->side_stream, gpu->handover, error));
    return tf_launched("walking the tree", error);
}

} // namespace

/* Below this tolerance the guard would refuse most groups. A tile has one softening length, and the groups
 * of a sparse pass would leave most of it empty. */
bool tf_suits_tensor_cores(const tf_walk *walk)
{
    return walk->has_tensor_cores && !walk->sources.softenings && !walk->sources.lag.bodies &&
           walk->opening.tolerance > 1e-6F && walk->targets.groups > 0;
}

tf_status tf_walk_on_tensor_cores(tf_device *device, const tf_walk *walk, tf_error *error)
{
    return walk->law.shape == TF_PLUMMER_KERNEL ? walk_batches<TF_PLUMMER_KERNEL>(device, walk, error)
                                                : walk_batches<TF_SPLINE_KERNEL>(device, walk, error);
}
