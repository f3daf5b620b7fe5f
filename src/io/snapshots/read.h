/* Reads bodies from a file. Formats are recognised by content. */
#ifndef TF_IO_SNAPSHOTS_READ_H
#define TF_IO_SNAPSHOTS_READ_H

#include "src/base/units.h"
#include "src/io/files.h"
#include "src/particles/view.h"

/* A dataset or a table's column that is to be carried along with the bodies, and what a file has of it. */
typedef struct tf_carried {
    tf_type type;
    size_t width;
    unsigned types;  /* a bit for each particle type that has it */
    bool is_guessed; /* whole numbers in a table, which may as well be float64 */
} tf_carried;

/* Adds what another type, part or file has of it. Refuses another type of value, or another shape. */
TF_STATUS tf_join_carried(tf_carried *whole, tf_carried part, const char *name, tf_error *error);

/* A file, and what its user says of it. */
typedef struct tf_input {
    const char *path;
    const char *columns; /* a table's names in order, or NULL */
    int64_t skip_lines;
    bool ignores_masses, ignores_ids; /* they will be replaced, so they may be missing or unreadable */
    bool ignores_gas;                 /* it will be left out, so it carries nothing */
    bool has_time;                    /* it asks for the snapshot at ... */
    double time;
    const tf_word
        *carry; /* names of the store's columns to fill: TF_CARRIED, and then the name in the file */
    size_t carry_count;
} tf_input;

static inline const char *tf_carried_name(const tf_word *column)
{
    return column->text + strlen(TF_CARRIED);
}

enum { TF_MAX_WARNINGS = 6, TF_MAX_LEFT_OUT = 24 };

/* What a reader has to tell its user. */
typedef struct tf_remarks {
    char warnings[TF_MAX_WARNINGS][256];
    tf_word left_out[TF_MAX_LEFT_OUT]; /* datasets, blocks and columns */
    int warning_count, left_out_count;
    bool leaves_out_more;
} tf_remarks;

/* "a, b and more", or nothing. */
void tf_list_left_out(const tf_remarks *remarks, tf_text *list);

typedef struct tf_particle_header {
    char format[96];
    size_t count[TF_TYPES];
    int parts; /* files that the snapshot is spread over */
    bool has_time, has_ids, has_masses;
    bool guesses_ids; /* they are IDs only if they all differ */
    double time;
    double in_cgs[TF_DIMENSIONS]; /* the units that it declares, of length, mass and velocity; otherwise 0 */
    tf_word unknown_unit[TF_DIMENSIONS]; /* those that it declares, but that could not be read */
    bool mixes_units; /* its columns had several of one dimension, and were brought to the first */
    double G;         /* in its own units; 0 if it does not say */
    double claimed_in_all[TF_TYPES]; /* for all parts together; 0 if it does not say */
    double hubble_parameter;
    char why_cosmological[160];         /* empty if it is not */
    tf_carried carried[TF_MAX_CARRIED]; /* for each of the input's `carry` */
    tf_remarks remarks;
} tf_particle_header;

/* `name` itself if that exists; otherwise the first part of a snapshot of that name, if there is one. */
TF_STATUS tf_locate_particles(tf_path *path, const char *name, tf_error *error);

/* Finds the counts of every part, and that the file holds so many, with no memory for the bodies. */
TF_STATUS tf_read_particle_header(const tf_input *input, tf_particle_header *header, tf_error *error);

/* Fills portions of what the survey found, and decides `has_ids` for them. Values are as in the file, and are
 * not checked. */
TF_STATUS tf_read_particles(const tf_input *input, tf_particle_header *header,
                            const tf_portion into[TF_TYPES], tf_error *error);

#endif
