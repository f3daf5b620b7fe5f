/* The walk's estimates of its own error, as a histogram for each population. */
#ifndef TF_PHYSICS_ESTIMATES_H
#define TF_PHYSICS_ESTIMATES_H

#include "kernels/physics/walk.h"

/* Multiples of the golden ratio pick an evenly spread sample, since the targets are in tree order. */
TF_INLINE void tf_count_estimate(const tf_estimate_histogram *histogram, size_t k)
{
    const uint32_t index = tf_target_index(&histogram->targets, (uint32_t)k);
    const uint8_t population = histogram->of_row ? histogram->of_row[histogram->targets.row[index]] : 0;
    if ((uint32_t)k * 0x9e3779b9U > histogram->highest_hash[population])
        return;
    const float octaves =
        (float)TF_BINS_PER_OCTAVE * log2f(histogram->estimates[index] / histogram->lowest_edge);
    const int bin = octaves < (float)TF_ESTIMATE_BINS ? (int)TF_MAX(octaves, 0.0F) : TF_ESTIMATE_BINS - 1;
    TF_ATOMIC_ADD(&histogram->counts[population * TF_ESTIMATE_BINS + bin], 1U);
}

#endif
