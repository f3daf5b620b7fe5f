/* Values that follow a table of times: linear between its rows, and constant beyond its ends. */
#ifndef TF_BASE_TRACK_H
#define TF_BASE_TRACK_H

#include <stddef.h>

typedef struct tf_track {
    size_t rows, width;  /* a constant has one row */
    const double *table; /* each row is a time and `width` values; the times rise */
} tf_track;

static inline const double *tf_track_row(const tf_track *track, size_t row)
{
    return track->table + row * (1 + track->width);
}

void tf_track_at(const tf_track *track, double time, double *values);

#endif
