#include "src/base/track.h"

#include <math.h>

void tf_track_at(const tf_track *track, double time, double *values)
{
    size_t low = 0, high = track->rows - 1;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (tf_track_row(track, middle)[0] <= time)
            low = middle;
        else
            high = middle;
    }
    const double *before = tf_track_row(track, low), *after = tf_track_row(track, high);
    const double share = high > low ? fmax((time - before[0]) / (after[0] - before[0]), 0) : 0;
    for (size_t k = 1; k <= track->width; k++)
        values[k - 1] = share < 1 ? before[k] + share * (after[k] - before[k]) : after[k];
}
