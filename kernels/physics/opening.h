/* Whether a cell may stand for its bodies, judged by the error that this would cause.
 *
 * The estimates are the first terms that each series leaves out. Their weights were chosen for the least work
 * at equal accuracy; the overall scale is calibrated as the run goes, in src/nbody/accuracy.c. */
#ifndef TF_PHYSICS_OPENING_H
#define TF_PHYSICS_OPENING_H

#include "kernels/physics/frame.h"
#include "kernels/physics/interactions.h"

/* Completes a multipole whose values were copied from a tf_cell, with the position already in the frame. */
TF_INLINE void tf_scale_multipole(tf_multipole *cell, const tf_frame *frame)
{
    cell->radius *= (float)frame->per_length;
    const tf_real scale = 0.5F * cell->radius * cell->radius;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        cell->square[a] *= scale;
        cell->cross[a] *= scale;
    }
    cell->trace = cell->square[0] + cell->square[1] + cell->square[2];
}

/* A cell that is neither far nor near is opened. Any NaN leads to that. */
typedef struct tf_verdict {
    tf_mask is_far, is_near;
} tf_verdict;

#ifndef TUNE
#define TUNE(i, v) v
#endif

TF_INLINE tf_verdict tf_judge(const tf_multipole *cell, tf_mask is_leaf, const tf_frame *frame,
                              tf_opening opening, tf_softening softening)
{
    tf_real gap[3];
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        gap[a] = tf_max(tf_abs(cell->position[a]) - frame->half[a], tf_splat(0));
    const tf_real gap2 = tf_dot(gap, gap), distance2 = tf_dot(cell->position, cell->position);

    /* The series converge only at a distance, and a cell that holds a target is at none. */
    const float angle2 = opening.angle * opening.angle;
    const tf_real reach = cell->radius + frame->radius;
    const tf_mask clear_of_targets = cell->radius * cell->radius < angle2 * gap2;
    const tf_mask clear_of_group = reach * reach < TUNE(0, 0.8F) * distance2;

    const tf_real inverse = tf_rsqrt(gap2 + softening.squared), inverse2 = inverse * inverse;
    const tf_real pull = cell->mass * inverse2, spread2 = 2.0F * cell->trace * inverse2;
    const tf_real group2 = frame->radius * frame->radius * inverse2;
    const tf_real cell_error = pull * spread2 * (cell->radius * inverse);
    const tf_real group_error = pull * group2 * (TUNE(1, 0.3F) * group2 + TUNE(2, 2.0F) * spread2);

    /* Opening a near cell costs far more than opening a far one, so it is granted a larger error. */
    const tf_real allowed = opening.of_total * frame->least_pull + opening.of_own * pull;
    const tf_real allowed_near = TUNE(3, 3.0F) * allowed;
    const tf_mask suits_group = clear_of_group & (group_error <= TUNE(4, 1.0F) * allowed);
    const tf_mask passes_near = clear_of_targets & (cell_error <= allowed_near);
    const tf_mask passes_far = clear_of_targets & (cell_error <= tf_select(is_leaf, allowed_near, allowed));

    tf_verdict verdict;
    verdict.is_far = suits_group & passes_far;
    verdict.is_near = (suits_group == 0) & passes_near;
    return verdict;
}

/* So few bodies cost less one by one than as a near cell. */
TF_INLINE bool tf_is_cheap_leaf(const tf_cell *cell)
{
    return cell->bodies == 1 || cell->bodies == 2;
}

/* A walk judges a full width of cells at a time while its stack stays below `wide`. Beyond that it goes depth
 * first, which adds at most seven cells for each level, so a stack of this size cannot overflow. */
#define TF_STACK_CELLS(wide, depth) ((wide) + 7 * (depth) + 1)

TF_INLINE int tf_cells_to_pop(int top, int wide, int width)
{
    const int room = TF_MAX((wide - top) / 7, 1);
    return TF_MIN(TF_MIN(top, width), room);
}

#endif
