/* Each round of the "a trous" filter doubles the blur. What a pixel holds is spread by as many rounds as it
 * takes to have enough bodies under the filter there. Edges are mirrors, so nothing is lost. */
#include "src/analysis/smoothing.h"

#include <string.h>

enum { ROUNDS = 5 };

static ptrdiff_t mirrored(ptrdiff_t index, ptrdiff_t count)
{
    const ptrdiff_t folded = (index % (2 * count) + 2 * count) % (2 * count);
    return folded < count ? folded : 2 * count - 1 - folded;
}

static void add_shifted(float *to, const float *from, ptrdiff_t count, ptrdiff_t shift, float weight)
{
    const ptrdiff_t begin = TF_MIN(TF_MAX(-shift, 0), count),
                    end = TF_MAX(TF_MIN(count - shift, count), begin);
    for (ptrdiff_t k = 0; k < begin; k++)
        to[k] += weight * from[mirrored(k + shift, count)];
    for (ptrdiff_t k = begin; k < end; k++)
        to[k] += weight * from[k + shift];
    for (ptrdiff_t k = end; k < count; k++)
        to[k] += weight * from[mirrored(k + shift, count)];
}

static void blur(float *plane, float *spare, ptrdiff_t width, ptrdiff_t height, int round)
{
    const ptrdiff_t gap = (ptrdiff_t)1 << round;
    static const float taps[] = {1 / 16.0F, 4 / 16.0F, 6 / 16.0F, 4 / 16.0F, 1 / 16.0F};
    memset(spare, 0, (size_t)(width * height) * sizeof *spare);
    for (ptrdiff_t y = 0; y < height; y++)
        for (int tap = 0; tap < 5; tap++)
            add_shifted(spare + y * width, plane + y * width, width, (tap - 2) * gap, taps[tap]);
    memset(plane, 0, (size_t)(width * height) * sizeof *plane);
    for (ptrdiff_t y = 0; y < height; y++)
        for (int tap = 0; tap < 5; tap++)
            add_shifted(plane + y * width, spare + mirrored(y + (tap - 2) * gap, height) * width, width, 0,
                        taps[tap]);
}

void tf_smooth_pixels(const tf_pixel *pixels, size_t width, size_t height, double enough_bodies,
                      float *planes)
{
    const size_t count = width * height;
    const int most = enough_bodies > 0 ? ROUNDS : 0;
    float *result = planes, *rounds = result + count, *bodies = rounds + count, *spare = bodies + count;
    for (size_t k = 0; k < count; k++) {
        bodies[k] = (float)pixels[k].bodies;
        result[k] = rounds[k] = 0;
    }
    /* A pixel that has nearly enough takes a part of a round, so that no seams show. */
    for (int round = 0; round < most; round++) {
        const double variance = ((1 << 2 * round) - 1) / 3.0;
        const float per_enough = (float)((1 + 4 * M_PI * variance) / enough_bodies);
        for (size_t k = 0; k < count; k++) {
            const float lack = 1.5F - bodies[k] * per_enough;
            rounds[k] += TF_MIN(TF_MAX(lack, 0), 1);
        }
        blur(bodies, spare, (ptrdiff_t)width, (ptrdiff_t)height, round);
    }
    for (int round = most; round >= 0; round--) {
        for (size_t k = 0; k < count; k++) {
            const float share = 1 - fabsf(rounds[k] - (float)round);
            result[k] += TF_MAX(share, 0) * (float)((double)pixels[k].weight / TF_WHOLE_TALLY);
        }
        if (round > 0)
            blur(result, spare, (ptrdiff_t)width, (ptrdiff_t)height, round - 1);
    }
}
