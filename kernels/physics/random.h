/* Counter-based random numbers: a draw depends on its seed, its stream and its position in the stream alone,
 * so threads may take streams in any order. The mixing function is SplitMix64's. */
#ifndef TF_PHYSICS_RANDOM_H
#define TF_PHYSICS_RANDOM_H

#include "kernels/physics/portable.h"

typedef struct tf_random {
    uint64_t key, counter;
} tf_random;

TF_INLINE uint64_t tf_mix_bits(uint64_t bits)
{
    bits += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

TF_INLINE tf_random tf_random_stream(uint64_t seed, uint64_t stream)
{
    const tf_random random = {tf_mix_bits(tf_mix_bits(seed) ^ stream), 0};
    return random;
}

TF_INLINE uint64_t tf_random_bits(tf_random *random)
{
    return tf_mix_bits(random->key ^ tf_mix_bits(random->counter++));
}

/* Strictly between 0 and 1. */
TF_INLINE double tf_random_uniform(tf_random *random)
{
    return ((double)(tf_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

/* A normal deviate of unit variance. */
TF_INLINE double tf_random_normal(tf_random *random)
{
    const double size = sqrt(-2 * log(tf_random_uniform(random)));
    return size * cos(2 * M_PI * tf_random_uniform(random));
}

#endif
