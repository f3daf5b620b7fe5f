/* An external field as the host sees it: some potentials, each under a chain of modifiers. */
#ifndef TF_POTENTIALS_FIELD_H
#define TF_POTENTIALS_FIELD_H

#include "kernels/physics/fields/potential.h"
#include "src/base/device.h"
#include "src/base/time_table.h"

/* Turns a potential P into (factor amplitude A / L) P(Z(angle) matrix (x - centre) / L), where `scale` has A
 * and L, and Z turns the figure anticlockwise about z. Tables without rows, and numbers of 0, change nothing.
 */
typedef struct tf_modifier {
    const struct tf_modifier *outer; /* which modifies the result, or NULL */
    tf_time_table centre, angle, amplitude, scale;
    tf_time_table acceleration; /* of a TF_SLOPE_POTENTIAL */
    double matrix[3][3], factor;
    double time_unit; /* of the tables within it */
} tf_modifier;

typedef struct tf_field_part {
    tf_potential potential;
    const tf_modifier *modifier; /* the innermost, or NULL */
    size_t table_bytes;
    int bulges; /* so many of its first terms are no part of a halo, for friction */
    struct tf_field_part *next;
} tf_field_part;

typedef struct tf_field {
    const char *name;
    tf_field_part *parts;
    tf_time_table centre, amplitude; /* of the whole */
    bool has_jumps;                  /* in time, so that its work cannot be summed */
} tf_field;

tf_modifier tf_scaling_by(double length, double potential);

/* Without the field's own centre and amplitude. */
tf_placement tf_place_part(const tf_field_part *part, double time);

/* The rate of change between two times that are close together. */
tf_placement tf_placement_rate(const tf_field *field, const tf_field_part *part, double time, double other);

bool tf_field_changes(const tf_field *field);

/* The position and the velocity of its centre. */
void tf_field_state_at(const tf_field *field, double time, double state[6]);

/* The parts' tables lie on a device one after another. */
size_t tf_table_bytes(const tf_field *field);
TF_STATUS tf_upload_tables(tf_device *device, const tf_field *field, char *tables, tf_error *error);

/* With the potential and the placement. The part's table is at `offset`. */
tf_potential_work tf_work_of_part(const tf_field *field, const tf_field_part *part, double time,
                                  const char *tables, size_t offset);

void tf_add_placed(tf_force *force, const tf_potential *potential, const tf_placement *placement,
                   const double position[3]);

/* With a `centre` that is not NULL, the field lies there instead of on its path. */
void tf_add_field(tf_force *force, const tf_field *field, const double *centre, double time,
                  const double position[3]);

#endif
