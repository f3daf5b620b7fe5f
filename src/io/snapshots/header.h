/* Writes what GADGET's readers expect of a file: its /Header, and the units of its datasets. */
#ifndef TF_IO_SNAPSHOTS_HEADER_H
#define TF_IO_SNAPSHOTS_HEADER_H

#include "src/io/snapshots/contents.h"

/* `half_width` is that of a box about the origin which holds all bodies. */
void tf_write_snapshot_header(tf_h5 *file, const tf_snapshot *snapshot, double half_width);

/* For any file of a cosmological run: the epoch, the model and the units in /Header. */
void tf_write_universe(tf_h5 *file, const tf_universe *universe, double a, const tf_units *units);

/* The exponents of a dataset's unit. Those of a and h count in cosmological units alone. */
typedef struct tf_exponents {
    double length, mass, velocity, a;
} tf_exponents;

void tf_write_unit(tf_h5 *file, const char *name, tf_exponents of, const tf_units *units);

#endif
