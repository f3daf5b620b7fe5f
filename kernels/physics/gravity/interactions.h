/* The operators of the fast multipole method (Dehnen 2014), in float32 and in a group's frame (frame.h).
 *
 *   P2P  a body acts on each target;
 *   M2P  a near cell acts on each target, to quadrupole order;
 *   M2L  a far cell adds to the group's local expansion, to fourth order in all;
 *   L2P  each target evaluates that expansion once.
 * All are Taylor series of the softened potential, which is not harmonic, so the moments keep their traces.
 * Symmetric tensors are stored by axis a, with b and c the two axes after it in cyclic order. */
#ifndef TF_PHYSICS_GRAVITY_INTERACTIONS_H
#define TF_PHYSICS_GRAVITY_INTERACTIONS_H

#include "kernels/physics/gravity/softening.h"
#include "kernels/physics/gravity/walk.h"

typedef struct tf_target {
    tf_vfloat position[3], acceleration[3], psi;
    tf_vfloat stiffness; /* the largest acceleration per unit offset of any pair: it magnifies round-off */
} tf_target;

typedef struct tf_multipole {
    tf_vfloat position[3], mass;
    tf_vfloat square[3], cross[3]; /* half the mean aa and bc about the centre */
    tf_vfloat trace, radius;       /* the sum of `square` */
} tf_multipole;

/* `d` leads from the target to the source. */
TF_INLINE void tf_add_pair(tf_target *target, tf_pair pair, const tf_vfloat d[3])
{
    target->psi += pair.psi;
    target->stiffness = tf_max(target->stiffness, pair.a_over_r);
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        target->acceleration[a] += pair.a_over_r * d[a];
}

/* `is_self` marks lanes in which source and target are the same body. */
TF_INLINE void tf_p2p(tf_target *target, tf_softening_kernel shape, tf_softening softening,
                      const tf_vfloat position[3], tf_vfloat mass, tf_mask is_self)
{
    const tf_vfloat d[3] = {position[0] - target->position[0], position[1] - target->position[1],
                            position[2] - target->position[2]};
    const tf_vfloat square = softening.floor + d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    const tf_vfloat others = tf_select(is_self, tf_splat(0), mass),
                    apart = tf_within_cutoff(shape, softening, tf_select(is_self, tf_splat(1), square)),
                    weight = TF_IS_SHORT(shape) ? tf_splat(1) : others;
    tf_pair pair = TF_HAS_SUPPORT(shape) && tf_any(square < softening.support2)
                       ? tf_spline_pair(softening, apart, weight)
                       : tf_plummer_pair(apart, weight);
    if (TF_IS_SHORT(shape)) {
        pair = tf_screen_pair(pair, softening, apart, 1);
        pair.psi *= others;
        pair.a_over_r *= others;
    }
    tf_add_pair(target, pair, d);
}

/* The terms that depend on the offset from a cell to a point. */
typedef struct tf_separation {
    tf_radial radial;
    tf_vfloat n[3];  /* the offset from the cell, times radial.inverse */
    tf_vfloat qn[3]; /* the moments applied to n */
    tf_vfloat nqn, inverse2;
} tf_separation;

TF_INLINE tf_radial tf_radial_between(const tf_vfloat x[3], const tf_vfloat y[3], tf_softening_kernel shape,
                                      tf_softening softening)
{
    const tf_vfloat d[3] = {x[0] - y[0], x[1] - y[1], x[2] - y[2]};
    return tf_radial_at(shape, softening, softening.floor + d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
}

TF_INLINE tf_separation tf_separation_of(const tf_vfloat point[3], tf_radial radial, const tf_multipole *cell)
{
    tf_separation sep;
    sep.radial = radial;
    sep.inverse2 = sep.radial.inverse * sep.radial.inverse;
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        sep.n[a] = (point[a] - cell->position[a]) * sep.radial.inverse;
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        sep.qn[a] = cell->square[a] * sep.n[a] + cell->cross[c] * sep.n[b] + cell->cross[b] * sep.n[c];
    }
    sep.nqn = tf_dot(sep.n, sep.qn);
    return sep;
}

/* Coefficient k of the radial derivatives, with the quadrupole's correction. */
TF_INLINE tf_vfloat tf_corrected(const tf_separation *sep, const tf_multipole *cell, int k)
{
    const tf_vfloat *c = sep->radial.c;
    return c[k] + sep->inverse2 * (c[k + 1] * cell->trace + c[k + 2] * sep->nqn);
}

TF_INLINE void tf_add_value_and_slope(tf_vfloat *psi, tf_vfloat slope[3], const tf_separation *sep,
                                      const tf_multipole *cell)
{
    const tf_vfloat m1 = cell->mass * sep->radial.inverse, m2 = cell->mass * sep->inverse2;
    const tf_vfloat along_n = m2 * tf_corrected(sep, cell, 1);
    const tf_vfloat along_qn = m2 * sep->inverse2 * (2.0F * sep->radial.c[2]);
    *psi += m1 * tf_corrected(sep, cell, 0);
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        slope[a] = slope[a] + along_n * sep->n[a] + along_qn * sep->qn[a];
}

TF_INLINE void tf_m2p(tf_target *target, tf_radial radial, const tf_multipole *cell)
{
    const tf_separation sep = tf_separation_of(target->position, radial, cell);
    tf_add_value_and_slope(&target->psi, target->acceleration, &sep, cell);
}

/* The derivatives of psi at the frame's origin. TF_AAB + a holds d^3 psi / da da db. */
enum {
    TF_PSI = 0,
    TF_ABC = 1,
    TF_A = 2,
    TF_AA = 5,
    TF_BC = 8,
    TF_AAA = 11,
    TF_AAB = 14,
    TF_AAC = 17,
    TF_AAAA = 20,
    TF_AAAB = 23,
    TF_AAAC = 26,
    TF_AABB = 29,
    TF_AABC = 32
};

TF_INLINE void tf_m2l(tf_vfloat local[TF_LOCAL_TERMS], tf_softening_kernel shape, tf_softening softening,
                      const tf_multipole *cell)
{
    const tf_vfloat origin[3] = {tf_splat(0), tf_splat(0), tf_splat(0)};
    const tf_separation sep =
        tf_separation_of(origin, tf_radial_between(origin, cell->position, shape, softening), cell);
    tf_add_value_and_slope(&local[TF_PSI], &local[TF_A], &sep, cell);

    const tf_vfloat *n = sep.n, *radial = sep.radial.c;
    const tf_vfloat m3 = cell->mass * sep.radial.inverse * sep.inverse2, m4 = m3 * sep.radial.inverse;
    const tf_vfloat m5 = m3 * sep.inverse2;
    const tf_vfloat second_delta = m3 * tf_corrected(&sep, cell, 1),
                    second_nn = m3 * tf_corrected(&sep, cell, 2);
    const tf_vfloat second_q = m5 * (2.0F * radial[2]), second_nq = m5 * (2.0F * radial[3]);
    const tf_vfloat third_delta = m4 * radial[2], third_nnn = m4 * radial[3];
    const tf_vfloat fourth_deltas = m5 * radial[2], fourth_delta = m5 * radial[3],
                    fourth_nnnn = m5 * radial[4];

    local[TF_ABC] += third_nnn * n[0] * (n[1] * n[2]);
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        const tf_vfloat aa = n[a] * n[a], bb = n[b] * n[b], bc = n[b] * n[c];
        local[TF_AA + a] += second_delta + second_nn * aa + second_q * cell->square[a] +
                            second_nq * (2.0F * n[a] * sep.qn[a]);
        local[TF_BC + a] = local[TF_BC + a] + second_nn * bc + second_q * cell->cross[a] +
                           second_nq * (n[b] * sep.qn[c] + n[c] * sep.qn[b]);

        const tf_vfloat third = third_nnn * aa + third_delta;
        local[TF_AAA + a] += n[a] * (third + 2.0F * third_delta);
        local[TF_AAB + a] += n[b] * third;
        local[TF_AAC + a] += n[c] * third;

        const tf_vfloat fourth = fourth_nnnn * aa + fourth_delta, fourth_odd = fourth + 2.0F * fourth_delta;
        local[TF_AAAA + a] += aa * (fourth + 5.0F * fourth_delta) + 3.0F * fourth_deltas;
        local[TF_AAAB + a] += (n[a] * n[b]) * fourth_odd;
        local[TF_AAAC + a] += (n[c] * n[a]) * fourth_odd;
        local[TF_AABB + a] += bb * fourth + (fourth_delta * aa + fourth_deltas);
        local[TF_AABC + a] += bc * fourth;
    }
}

TF_INLINE void tf_l2p(tf_target *target, const float local[TF_LOCAL_TERMS])
{
    target->psi +=
        local[TF_PSI] + local[TF_ABC] * target->position[0] * target->position[1] * target->position[2];
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        const float *term = local + a;
        const tf_vfloat x = target->position[a], y = target->position[b], z = target->position[c];
        const tf_vfloat x2 = 0.5F * x * x, x3 = (1.0F / 3) * x * x2, x4 = 0.25F * x * x3; /* x^k / k! */
        const tf_vfloat of_x2 = term[TF_AA] +
                                y * (term[TF_AAB] + 0.5F * term[TF_AABB] * y + term[TF_AABC] * z) +
                                term[TF_AAC] * z;
        const tf_vfloat of_x3 = term[TF_AAA] + term[TF_AAAB] * y + term[TF_AAAC] * z;
        target->psi += term[TF_A] * x + term[TF_BC] * y * z + of_x2 * x2 + of_x3 * x3 + term[TF_AAAA] * x4;
        target->acceleration[a] +=
            term[TF_A] + local[TF_ABC] * y * z + of_x2 * x + of_x3 * x2 + term[TF_AAAA] * x3;
        target->acceleration[b] += term[TF_BC] * z +
                                   (term[TF_AAB] + term[TF_AABB] * y + term[TF_AABC] * z) * x2 +
                                   term[TF_AAAB] * x3;
        target->acceleration[c] +=
            term[TF_BC] * y + (term[TF_AAC] + term[TF_AABC] * y) * x2 + term[TF_AAAC] * x3;
    }
}

#endif
