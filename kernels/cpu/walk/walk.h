/* What the walks for regions and for groups share: cells, taken from a stack into lanes. */
#ifndef TF_CPU_WALK_WALK_H
#define TF_CPU_WALK_WALK_H

#include <string.h>

#include "kernels/cpu/internal.h"
#include "kernels/cpu/lanes.h"
#include "kernels/physics/gravity/mac.h"

enum { TF_WIDE_STACK = 1024 };

/* The frame of the targets from `first` to before `end`. */
TF_INLINE tf_frame tf_frame_of_range(const tf_walk *walk, uint32_t first, uint32_t end)
{
    const tf_targets *targets = &walk->targets;
    tf_box box = tf_empty_box();
    tf_force_scale scale = tf_no_scale();
    for (uint32_t k = first; k < end; k++) {
        const uint32_t index = tf_target_index(targets, k);
        tf_add_to_scale(&scale, walk, index);
        box = tf_join_boxes(box, tf_box_of(&targets->bodies[index]));
    }
    tf_frame frame = tf_frame_of(walk, &box, tf_target_index(targets, first), scale);
    if (targets->softenings)
        tf_take_softenings(&frame, tf_softening_range(targets, first, end, 1));
    return frame;
}

typedef struct tf_cell_batch {
    tf_multipole multipoles;
    tf_vfloat bodies; /* of a leaf */
    tf_mask is_leaf, is_cheap;
    tf_mask is_used; /* spare lanes, massless cells and those beyond the cutoff are not */
    uint32_t index[TF_LANES];
} tf_cell_batch;

/* Turns four rows of TF_LANES values, each a series of quadruples, into the quadruples' four columns. Lane
 * 4 q + r of a column comes from quadruple q of row r. */
TF_INLINE void tf_transpose(const tf_vfloat rows[4], tf_vfloat columns[4])
{
#if TF_LANES == 16
#define TF_IN_EACH_QUADRUPLE(a, b, c, d)                                                                     \
    a, b, c, d, a + 4, b + 4, c + 4, d + 4, a + 8, b + 8, c + 8, d + 8, a + 12, b + 12, c + 12, d + 12
#elif TF_LANES == 8
#define TF_IN_EACH_QUADRUPLE(a, b, c, d) a, b, c, d, a + 4, b + 4, c + 4, d + 4
#else
#define TF_IN_EACH_QUADRUPLE(a, b, c, d) a, b, c, d
#endif
#if defined(__clang__)
#define TF_SHUFFLE(x, y, ...) __builtin_shufflevector(x, y, TF_IN_EACH_QUADRUPLE(__VA_ARGS__))
#else
#define TF_SHUFFLE(x, y, ...) __builtin_shuffle(x, y, (tf_mask){TF_IN_EACH_QUADRUPLE(__VA_ARGS__)})
#endif
    enum { Y = TF_LANES }; /* where the second operand's lanes start */
    const tf_vfloat low01 = TF_SHUFFLE(rows[0], rows[1], 0, Y, 1, Y + 1),
                    high01 = TF_SHUFFLE(rows[0], rows[1], 2, Y + 2, 3, Y + 3);
    const tf_vfloat low23 = TF_SHUFFLE(rows[2], rows[3], 0, Y, 1, Y + 1),
                    high23 = TF_SHUFFLE(rows[2], rows[3], 2, Y + 2, 3, Y + 3);
    columns[0] = TF_SHUFFLE(low01, low23, 0, 1, Y, Y + 1);
    columns[1] = TF_SHUFFLE(low01, low23, 2, 3, Y + 2, Y + 3);
    columns[2] = TF_SHUFFLE(high01, high23, 0, 1, Y, Y + 1);
    columns[3] = TF_SHUFFLE(high01, high23, 2, 3, Y + 2, Y + 3);
}

TF_INLINE tf_vfloat tf_join_quadruples(const tf_four_floats q[TF_LANES / 4])
{
#if TF_LANES == 16
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_set_m128(q[1], q[0])),
                              _mm256_set_m128(q[3], q[2]), 1);
#elif TF_LANES == 8
    return _mm256_set_m128(q[1], q[0]);
#else
    return q[0];
#endif
}

/* As tf_source_offset, but before it is scaled. The fourth value stays. */
TF_INLINE void tf_take_nearest_image(tf_four_doubles *apart, const tf_walk *walk, tf_softening_kernel shape)
{
    const double per_box = walk->law.per_box;
    if (TF_IS_SHORT(shape))
        *apart = TF_NEAREST_IMAGE(*apart, walk->law.box, ((tf_four_doubles){per_box, per_box, per_box, 0}));
}

/* A cell's quadruple of words. The first is its centre in the frame, and a zero. */
TF_INLINE tf_four_floats tf_quadruple_of(const tf_cell *cell, size_t part, const tf_walk *walk,
                                         tf_softening_kernel shape, const tf_frame *frame)
{
    typedef int64_t four_longs __attribute__((vector_size(sizeof(tf_four_doubles))));
    _Static_assert(offsetof(tf_cell, centre) == 0, "the centre comes first");
    tf_four_floats words;
    memcpy(&words, (const char *)cell + part * sizeof words, sizeof words);
    four_longs bits;
    memcpy(&bits, cell, sizeof bits);
    const tf_four_doubles centre = (tf_four_doubles)(bits & (four_longs){-1, -1, -1, 0}),
                          origin = {frame->origin[0], frame->origin[1], frame->origin[2], 0};
    tf_four_doubles apart = centre - origin;
    tf_take_nearest_image(&apart, walk, shape);
    return part > 0 ? words : __builtin_convertvector(apart * frame->per_length, tf_four_floats);
}

/* A stack has TF_LANES zeros below its bottom, so that a whole batch can always be read from its top. */
#define TF_STACK_ROOM(walk) (TF_LANES + TF_STACK_CELLS(TF_WIDE_STACK, (walk)->sources.depth))

TF_INLINE uint32_t *tf_start_stack(uint32_t *room)
{
    memset(room, 0, TF_LANES * sizeof *room);
    return room + TF_LANES;
}

/* Takes cells off the stack. They are copied in quadruples of words, which is far quicker than filling the
 * lanes value by value. */
TF_INLINE void tf_pop_cells(tf_cell_batch *batch, const tf_walk *walk, tf_softening_kernel shape,
                            const tf_frame *frame, const uint32_t *stack, int *top)
{
    enum { WORDS = sizeof(tf_cell) / sizeof(float) };
    const int count = tf_cells_to_pop(*top, TF_WIDE_STACK, TF_LANES);
    const uint32_t *indices = stack + *top - TF_LANES;
    *top -= count;
    const tf_mask is_listed = (tf_mask){TF_IN_EACH_QUADRUPLE(0, 1, 2, 3)} >= TF_LANES - count;
    memcpy(batch->index, indices, sizeof batch->index);

    const tf_lag *lag = &walk->sources.lag;
    const tf_cell *cells = walk->sources.cells;
    tf_cell predicted[TF_LANES];
    if (lag->bodies) {
        static const uint32_t in_order[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        for (int lane = 0; lane < TF_LANES; lane++) {
            predicted[lane] = cells[indices[lane]];
            tf_update_cell(&predicted[lane], lag, indices[lane]);
        }
        cells = predicted;
        indices = in_order;
    }

    tf_vfloat words[WORDS], rows[WORDS / 4][4];
    TF_UNROLL
    for (int row = 0; row < 4; row++) {
        TF_UNROLL
        for (size_t part = 0; part < WORDS / 4; part++) {
            tf_four_floats quadruples[TF_LANES / 4];
            TF_UNROLL
            for (int q = 0; q < TF_LANES / 4; q++)
                quadruples[q] = tf_quadruple_of(&cells[indices[4 * q + row]], part, walk, shape, frame);
            rows[part][row] = tf_join_quadruples(quadruples);
        }
    }
    TF_UNROLL
    for (size_t part = 0; part < WORDS / 4; part++)
        tf_transpose(rows[part], &words[4 * part]);
#define TF_WORD_OF(member) (offsetof(tf_cell, member) / sizeof(float))
    tf_multipole *multipoles = &batch->multipoles;
    multipoles->mass = words[TF_WORD_OF(mass)];
    multipoles->radius = words[TF_WORD_OF(radius)];
    TF_UNROLL
    for (size_t a = 0; a < 3; a++) {
        multipoles->position[a] = words[a];
        multipoles->square[a] = words[TF_WORD_OF(square) + a];
        multipoles->cross[a] = words[TF_WORD_OF(cross) + a];
    }
    tf_scale_multipole(multipoles, frame);
    const tf_mask bodies =
        (tf_mask)words[TF_WORD_OF(bodies)] >> 8 * (offsetof(tf_cell, bodies) % sizeof(float)) & 0xff;
    batch->bodies = __builtin_convertvector(bodies, tf_vfloat);
    batch->is_leaf = bodies > 0;
    batch->is_cheap = batch->is_leaf & (bodies <= TF_CHEAP_LEAF_BODIES);
    batch->is_used = is_listed & (multipoles->mass > 0.0F);
}

TF_INLINE tf_mac_result tf_judge_cells(tf_cell_batch *batch, const tf_walk *walk, const tf_frame *frame,
                                       tf_softening_kernel shape, tf_softening softening)
{
    tf_mac_result mac = tf_mac(&batch->multipoles, batch->bodies, frame, walk->opening, shape, softening);
    batch->is_used &= ~mac.is_beyond;
    if (TF_IS_SHORT(shape) || !walk->sources.softenings)
        return mac;
    tf_vfloat largest = {0};
    for (int lane = 0; lane < TF_LANES; lane++)
        largest[lane] =
            (float)(tf_from_bfloat16(walk->sources.cells[batch->index[lane]].softening) * frame->per_length);
    tf_mac_of_lengths(&mac, &batch->multipoles, largest, frame, walk->opening, shape, softening);
    return mac;
}

/* M2L for the far lanes, whose number it returns. The others become massless points at a harmless distance.
 */
TF_INLINE unsigned tf_m2l_lanes(tf_vfloat local[TF_LOCAL_TERMS], tf_softening_kernel shape,
                                tf_softening softening, tf_multipole cells, tf_mask is_far)
{
    if (!tf_any(is_far))
        return 0;
    cells.mass = tf_select(is_far, cells.mass, tf_splat(0));
    cells.trace = tf_select(is_far, cells.trace, tf_splat(0));
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        cells.position[a] = tf_select(is_far, cells.position[a], tf_splat(1));
        cells.square[a] = tf_select(is_far, cells.square[a], tf_splat(0));
        cells.cross[a] = tf_select(is_far, cells.cross[a], tf_splat(0));
    }
    /* The spline's terms cost much even where none is used. */
    if (TF_HAS_SUPPORT(shape) &&
        tf_any(is_far & (tf_dot(cells.position, cells.position) < softening.support2)))
        tf_m2l(local, shape, softening, &cells);
    else
        tf_m2l(local, TF_BEYOND_SUPPORT(shape), softening, &cells);
    return (unsigned)__builtin_popcount(tf_lane_bits(is_far));
}

/* Writes all eight slots, whatever the number of children: that costs less than a branch. */
TF_INLINE void tf_push_children(uint32_t *stack, int *top, const tf_cell *cell)
{
    const uint32_t first = cell->first;
    uint32_t *slots = stack + *top;
    *top += cell->children;
    for (uint32_t child = 0; child < 8; child++)
        slots[child] = first + child;
}

TF_INLINE float tf_sum_of_lanes(tf_vfloat values)
{
    tf_four_floats quadruples[TF_LANES / 4], sum = {0};
    memcpy(quadruples, &values, sizeof quadruples);
    for (int q = 0; q < TF_LANES / 4; q++)
        sum += quadruples[q];
    return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}

TF_INLINE void tf_sum_lanes(const tf_vfloat local[TF_LOCAL_TERMS], float sums[TF_LOCAL_TERMS])
{
    for (int term = 0; term < TF_LOCAL_TERMS; term++)
        sums[term] = tf_sum_of_lanes(local[term]);
}

#endif
