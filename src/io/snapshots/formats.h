/* What the readers of the formats share. read.h chooses among them. */
#ifndef TF_IO_SNAPSHOTS_FORMATS_H
#define TF_IO_SNAPSHOTS_FORMATS_H

#include "src/base/units.h"
#include "src/cosmology/background.h"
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
    unsigned ignored_types;           /* a bit for each that will be left out, and so carries nothing */
    bool has_time;                    /* it asks for the snapshot at ... */
    double time;
    const tf_word *carry; /* the columns to fill, each named TF_CARRIED and then as in the file */
    size_t carry_count;
    bool has_softening; /* the last of those is the softening length, and fills TF_SOFTENING_COLUMN instead */
} tf_input;

static inline const char *tf_carried_name(const tf_word *column)
{
    return column->text + strlen(TF_CARRIED);
}

static inline bool tf_is_softening(const tf_input *input, size_t k)
{
    return input->has_softening && k + 1 == input->carry_count;
}

/* The column that the input's `carry` k fills, and the option that asks for it. */
static inline const char *tf_column_to_fill(const tf_input *input, size_t k)
{
    return tf_is_softening(input, k) ? TF_SOFTENING_COLUMN : input->carry[k].text;
}

static inline const char *tf_option_that_asks(const tf_input *input, size_t k)
{
    return tf_is_softening(input, k) ? "softening_from" : "carry";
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

/* What a header says of a cosmological box, in its own units. What it does not say is 0. */
typedef struct tf_header_universe {
    tf_cosmology cosmology; /* it states wa if it states w0 */
    double omega_lambda, scale_factor, box[3];
    double mass_table[TF_TYPES];
    bool follows_swift; /* so no unit has an h, and velocities are peculiar ones */
} tf_header_universe;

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
    tf_header_universe universe;
    char why_cosmological[160];         /* empty if it is not */
    tf_carried carried[TF_MAX_CARRIED]; /* for each of the input's `carry` */
    tf_remarks remarks;
} tf_particle_header;

/* One file of one format. With into = NULL it only fills the header; otherwise it refuses counts that are not
 * those of the portions. */
typedef tf_status tf_part_reader(const tf_input *input, tf_particle_header *header,
                                 const tf_portion into[TF_TYPES], tf_error *error);
tf_part_reader tf_read_gadget_hdf5, tf_read_gadget_binary, tf_read_tipsy, tf_read_nemo, tf_read_table;

/* These look at a file's start, which is padded with zeros. */
enum { TF_TELLING_BYTES = 128 };
bool tf_is_gadget_binary(const unsigned char start[TF_TELLING_BYTES]);
bool tf_is_tipsy(const unsigned char start[TF_TELLING_BYTES]);
bool tf_resembles_tipsy(const unsigned char start[TF_TELLING_BYTES]); /* though its counts do not add up */
bool tf_is_nemo(const unsigned char start[TF_TELLING_BYTES]);

#define TF_KNOWN_FORMATS "GADGET HDF5, GADGET binary, Tipsy, NEMO"

/* Refuses, by name, a compressed file or one of a well-known format that is not read. */
TF_STATUS tf_refuse_foreign(const unsigned char start[TF_TELLING_BYTES], tf_error *error);

/* Each says a thing once, however often it is told. */
void tf_warn(tf_remarks *remarks, const char *format, ...) TF_PRINTF(2, 3);
void tf_leave_out(tf_remarks *remarks, const char *format, ...) TF_PRINTF(2, 3);

/* Allows for a time that was stored in float32, or typed with six digits. */
static inline bool tf_is_time_asked(const tf_input *input, double time)
{
    return fabs(time - input->time) <= 5e-6 * fabs(time);
}

#define TF_MASS_ADVICE "init.body_mass or init.tracers does without masses"

TF_STATUS tf_check_counts(const tf_particle_header *header, const tf_portion into[TF_TYPES], tf_error *error);

/* For a GADGET header without a flag. Isolated runs leave any values in these entries, but do not keep the
 * time equal to 1 / (1 + redshift). */
void tf_guess_cosmology(tf_particle_header *header, double redshift, double box_size, double omega_matter);

#endif
