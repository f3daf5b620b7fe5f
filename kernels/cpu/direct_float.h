/* The direct sum in float32, for few bodies and for checks of the tree. It is several times as fast as
 * float64.
 *
 * Bodies have no compact frame, so each offset from the first target is held as the sum of two floats. The
 * unit of length is far larger than the targets' extent, so a pair that is too close for two floats overflows
 * r^-3, and is summed again in float64. In tree order a tile of
 * sources is compact, so for most targets one float serves, as an offset from the tile. */
#ifndef TF_CPU_DIRECT_FLOAT_H
#define TF_CPU_DIRECT_FLOAT_H

#include <float.h>

#include "kernels/cpu/lanes.h"
#include "kernels/physics/gravity/softening.h"
#include "kernels/physics/gravity/walk.h"

/* A thread takes so many targets, and sums a tile of sources in float32 before it adds that in float64. */
enum { TF_FLOAT_TARGETS = 64, TF_FLOAT_PACKS = TF_FLOAT_TARGETS / TF_LANES, TF_FLOAT_TILE = 128 };

/* The sums of each target: the acceleration, psi, and the sizes of the pulls. */
enum { TF_PSI_SUM = 3, TF_PULL_SUM, TF_FLOAT_SUMS };

typedef struct tf_split_body {
    tf_four_floats high, low; /* of the position, and then of the mass */
    int32_t index;
} tf_split_body;

typedef struct tf_split_pack {
    tf_vfloat high[3], low[3], length;
    tf_mask self;
    double position[3][TF_LANES], sums[TF_FLOAT_SUMS][TF_LANES];
} tf_split_pack;

typedef struct tf_float_sum {
    tf_split_pack packs[TF_FLOAT_PACKS];
    uint32_t pack_count;
    double origin[3], per_length, per_mass;
} tf_float_sum;

TF_INLINE tf_split_body tf_split(const tf_float_sum *self, const tf_body *bodies, uint32_t index)
{
    const tf_four_doubles origin = {self->origin[0], self->origin[1], self->origin[2], 0},
                          scale = {self->per_length, self->per_length, self->per_length, self->per_mass};
    tf_four_doubles body;
    memcpy(&body, &bodies[index], sizeof body);
    body = (body - origin) * scale;
    const tf_four_floats high = __builtin_convertvector(body, tf_four_floats),
                         low = __builtin_convertvector(body - __builtin_convertvector(high, tf_four_doubles),
                                                       tf_four_floats);
    return (tf_split_body){high, low, (int32_t)index};
}

/* The unit follows from the targets' extent. That includes the first source, so a lone target has one too. */
static void tf_load_split_targets(tf_float_sum *self, const tf_direct_sum *sum, uint32_t first,
                                  uint32_t count)
{
    const tf_targets *all = &sum->targets;
    *self = (tf_float_sum){.pack_count = (count + TF_LANES - 1) / TF_LANES,
                           .per_mass = 1 / sum->sources.mass_unit};
    memcpy(self->origin, all->bodies[tf_target_index(all, first)].position, sizeof self->origin);
    double extent = 0;
    for (uint32_t k = 0; k < count; k++) {
        const tf_body *other = k > 0 ? &all->bodies[tf_target_index(all, first + k)] : sum->sources.bodies;
        for (int a = 0; a < 3; a++)
            extent = fmax(extent, fabs(other->position[a] - self->origin[a]));
    }
    self->per_length = 0x1p-16 / extent;
    for (uint32_t k = 0; k < self->pack_count * TF_LANES; k++) {
        const uint32_t index = tf_target_index(all, first + TF_MIN(k, count - 1)), lane = k % TF_LANES;
        const tf_split_body target = tf_split(self, all->bodies, index);
        tf_split_pack *pack = &self->packs[k / TF_LANES];
        for (int a = 0; a < 3; a++) {
            pack->position[a][lane] = all->bodies[index].position[a];
            pack->high[a][lane] = target.high[a];
            pack->low[a][lane] = target.low[a];
        }
        pack->length[lane] = (float)(tf_length_of(&all->classes, all->softenings, index) * self->per_length);
        pack->self[lane] = all->bodies == sum->sources.bodies ? target.index : -1;
    }
}

/* Returns r^2 + floor. */
TF_INLINE tf_vfloat tf_split_offset(const tf_split_pack *pack, const tf_split_body *source,
                                    tf_softening softening, tf_vfloat d[3])
{
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        d[a] = (source->high[a] - pack->high[a]) + (source->low[a] - pack->low[a]);
    return softening.floor + d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
}

/* `inverse` is 2 / r. The factors of 2 come off at the end. */
TF_INLINE void tf_add_doubled_pair(tf_vfloat sums[TF_FLOAT_SUMS], float mass, tf_vfloat inverse,
                                   const tf_vfloat d[3])
{
    const tf_vfloat psi = mass * inverse, pull = psi * inverse;
    TF_UNROLL
    for (int a = 0; a < 3; a++)
        sums[a] += pull * inverse * d[a];
    sums[TF_PSI_SUM] += psi;
    sums[TF_PULL_SUM] += pull;
}

TF_INLINE void tf_undouble(tf_vfloat sums[TF_FLOAT_SUMS])
{
    TF_UNROLL
    for (int k = 0; k < TF_FLOAT_SUMS; k++)
        sums[k] *= k == TF_PSI_SUM ? 0.5F : k == TF_PULL_SUM ? 0.25F : 0.125F;
}

TF_INLINE void tf_add_to_pack(tf_split_pack *pack, const tf_vfloat sums[TF_FLOAT_SUMS])
{
    TF_UNROLL
    for (int k = 0; k < TF_FLOAT_SUMS; k++) {
#pragma omp simd
        for (int lane = 0; lane < TF_LANES; lane++)
            pack->sums[k][lane] += sums[k][lane];
    }
}

/* As in near_field.h, pairs within the spline's support come last. So do those at no distance, among which
 * are the targets themselves. */
static void tf_add_near_tile(tf_split_pack *restrict pack, const tf_split_body *tile, int count,
                             tf_softening_kernel shape, tf_softening softening)
{
    const tf_vfloat least = tf_max(softening.support2, softening.floor);
    tf_vfloat sums[TF_FLOAT_SUMS] = {0};
    uint16_t beyond[TF_FLOAT_TILE];
    for (int first = 0; first < count; first += TF_AT_ONCE) {
        tf_vfloat d[TF_AT_ONCE][3], square[TF_AT_ONCE], inverse[TF_AT_ONCE];
        TF_UNROLL
        for (int k = 0; k < TF_AT_ONCE; k++)
            square[k] = tf_split_offset(pack, &tile[first + k], softening, d[k]);
        TF_UNROLL
        for (int k = 0; k < TF_AT_ONCE; k++)
            inverse[k] = tf_twice_rsqrt_beyond(square[k], least, &beyond[first + k]);
        TF_UNROLL
        for (int k = 0; k < TF_AT_ONCE; k++)
            tf_add_doubled_pair(sums, tile[first + k].high[3], inverse[k], d[k]);
    }
    tf_undouble(sums);
    for (int first = 0; first < count; first += TF_LANES)
        for (unsigned left = tf_not_all_lanes(beyond + first, count - first); left != 0; left &= left - 1) {
            const int k = first + (int)tf_lowest_lane(left);
            const tf_split_body *source = &tile[k];
            tf_vfloat offset[3];
            const tf_vfloat found = tf_split_offset(pack, source, softening, offset);
            const tf_mask counts = tf_lanes_outside(beyond[k]) & (pack->self != source->index);
            const tf_vfloat square = tf_select(counts, found, tf_splat(1)),
                            mass = tf_select(counts, tf_splat(source->high[3]), tf_splat(0));
            const tf_pair pair = shape == TF_SPLINE_KERNEL ? tf_spline_pair(softening, square, mass)
                                                           : tf_plummer_pair(square, mass);
            TF_UNROLL
            for (int a = 0; a < 3; a++)
                sums[a] += pair.a_over_r * offset[a];
            sums[TF_PSI_SUM] += pair.psi;
            sums[TF_PULL_SUM] += pair.a_over_r * (square * tf_rsqrt(square));
        }
    tf_add_to_pack(pack, sums);
}

/* Some sources with mass, as offsets from the first. Massless ones pad their count to a multiple of
 * TF_AT_ONCE. */
typedef struct tf_tile {
    tf_four_floats at[TF_FLOAT_TILE];
    uint32_t index[TF_FLOAT_TILE];
    int count;
    const double *origin;
    float low[3], high[3], reach2; /* their box, and the square of its farthest corner */
} tf_tile;

/* Takes the sources from `*next` on. */
static void tf_fill_tile(tf_tile *tile, const tf_float_sum *self, const tf_body *bodies, uint32_t *next,
                         uint32_t end)
{
    int count = 0;
    uint32_t index = *next;
    for (; count < TF_FLOAT_TILE && index < end; index++) {
        tile->index[count] = index;
        count += bodies[index].mass > 0;
    }
    *next = index;
    tile->count = count;
    tile->origin = bodies[count > 0 ? tile->index[0] : 0].position;
    const tf_four_doubles origin = {tile->origin[0], tile->origin[1], tile->origin[2], 0},
                          scale = {self->per_length, self->per_length, self->per_length, self->per_mass};
    float low[4] = {0}, high[4] = {0};
    for (int k = 0; k < count; k++) {
        tf_four_doubles body;
        memcpy(&body, &bodies[tile->index[k]], sizeof body);
        tile->at[k] = __builtin_convertvector((body - origin) * scale, tf_four_floats);
#pragma omp simd
        for (int a = 0; a < 4; a++) {
            low[a] = TF_MIN(low[a], tile->at[k][a]);
            high[a] = TF_MAX(high[a], tile->at[k][a]);
        }
    }
    for (int k = count; k % TF_AT_ONCE != 0; k++)
        tile->at[k] = (tf_four_floats){0};
    tile->reach2 = 0;
    for (int a = 0; a < 3; a++) {
        tile->low[a] = low[a];
        tile->high[a] = high[a];
        tile->reach2 += TF_MAX(low[a] * low[a], high[a] * high[a]);
    }
}

/* Returns false, and adds nothing, if a target is within the spline's support of the tile, or so near that
 * an offset could lose more than three bits. */
static bool tf_add_far_tile(tf_split_pack *restrict pack, const tf_tile *tile, double per_length,
                            tf_softening softening)
{
    tf_vfloat x[3], gap2 = {0};
    TF_UNROLL
    for (int a = 0; a < 3; a++) {
#pragma omp simd
        for (int lane = 0; lane < TF_LANES; lane++)
            x[a][lane] = (float)((pack->position[a][lane] - tile->origin[a]) * per_length);
        const tf_vfloat gap = tf_max(tf_max(tile->low[a] - x[a], x[a] - tile->high[a]), tf_splat(0));
        gap2 += gap * gap;
    }
    if (tf_any(~(gap2 > tf_max(softening.support2, tf_splat(tile->reach2 / 12)))))
        return false;
    tf_vfloat sums[TF_FLOAT_SUMS] = {0};
    for (int first = 0; first < tile->count; first += TF_AT_ONCE) {
        tf_vfloat d[TF_AT_ONCE][3], inverse[TF_AT_ONCE];
        TF_UNROLL
        for (int k = 0; k < TF_AT_ONCE; k++) {
            TF_UNROLL
            for (int a = 0; a < 3; a++)
                d[k][a] = tile->at[first + k][a] - x[a];
            inverse[k] = softening.floor + d[k][0] * d[k][0] + d[k][1] * d[k][1] + d[k][2] * d[k][2];
        }
        TF_UNROLL
        for (int k = 0; k < TF_AT_ONCE; k++)
            inverse[k] = tf_twice_rsqrt(inverse[k]);
        TF_UNROLL
        for (int k = 0; k < TF_AT_ONCE; k++)
            tf_add_doubled_pair(sums, tile->at[first + k][3], inverse[k], d[k]);
    }
    tf_undouble(sums);
    tf_add_to_pack(pack, sums);
    return true;
}

/* `rows` may be NULL. */
static void tf_add_tile(tf_float_sum *self, const tf_tile *tile, const tf_body *bodies, const uint32_t *rows,
                        tf_softening_kernel shape, float length)
{
    tf_split_body split[TF_FLOAT_TILE];
    int done = 0;
    for (tf_split_pack *pack = self->packs; pack < self->packs + self->pack_count; pack++) {
        const tf_softening softening = tf_softening_by_lane(shape, tf_max(pack->length, tf_splat(length)));
        if (tf_add_far_tile(pack, tile, self->per_length, softening))
            continue;
        for (; done < tile->count; done++) {
            split[done] = tf_split(self, bodies, tile->index[done]);
            split[done].index = (int32_t)(rows ? rows[tile->index[done]] : tile->index[done]);
        }
        for (; done % TF_AT_ONCE != 0; done++)
            split[done] = (tf_split_body){.high = {1, 1, 1, 0}};
        tf_add_near_tile(pack, split, tile->count, shape, softening);
    }
}

/* For up to TF_FLOAT_TARGETS. Returns a bit for each whose force is not precise enough, and is not to be
 * used. */
static uint64_t tf_sum_in_float32(const tf_direct_sum *sum, uint32_t first, uint32_t count)
{
    const tf_softening_classes *classes = &sum->sources.classes;
    const tf_body *sources = sum->sorted_rows ? sum->sorted : sum->sources.bodies;
    tf_float_sum self;
    tf_load_split_targets(&self, sum, first, count);
    for (int s = 0; s < classes->count; s++)
        for (uint32_t next = classes->begin[s]; next < classes->begin[s + 1];) {
            tf_tile tile;
            tf_fill_tile(&tile, &self, sources, &next, classes->begin[s + 1]);
            if (tile.count > 0)
                tf_add_tile(&self, &tile, sources, sum->sorted_rows, sum->law.shape,
                            (float)(classes->softening[s] * self.per_length));
        }
    uint64_t refused = 0;
    const double unit = sum->law.G * sum->sources.mass_unit * self.per_length, underflow = 1e-18;
    for (uint32_t k = 0; k < count; k++) {
        double own[TF_FLOAT_SUMS];
        for (int j = 0; j < TF_FLOAT_SUMS; j++)
            own[j] = self.packs[k / TF_LANES].sums[j][k % TF_LANES];
        for (int a = 0; a < 3; a++)
            sum->force[first + k].acceleration[a] = own[a] * unit * self.per_length;
        sum->force[first + k].potential = -own[TF_PSI_SUM] * unit;
        const double magnitude = sqrt(tf_inner(own, own));
        const bool is_precise = magnitude > underflow && isfinite(magnitude + own[TF_PSI_SUM]) &&
                                32 * FLT_EPSILON * own[TF_PULL_SUM] <= sum->round_off * magnitude;
        refused |= (uint64_t)!is_precise << k;
    }
    return refused;
}

#endif
