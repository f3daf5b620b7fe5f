/* A program's own stage or potential, as the engine takes it. */
#ifndef TF_API_STAGES_H
#define TF_API_STAGES_H

#include "kernels/physics/gravity/walk.h"
#include "src/analysis/totals.h"
#include "src/api/run.h"
#include "src/potentials/field.h"

enum { TF_MAX_USER_OPTIONS = 32 };

typedef struct tf_user_kind {
    tf_stage_kind kind; /* comes first, so that a stage finds the rest */
    treefall_stage given;
    tf_option options[TF_MAX_USER_OPTIONS + 3];
    size_t option_count, column_count; /* the user's own */
    const char *version;               /* a copy */
    const char *header;                /* of its CSV file, or NULL */
} tf_user_kind;

/* One use of it in a pipeline. */
typedef struct tf_user_stage {
    treefall_value options[TF_MAX_USER_OPTIONS];
    tf_schedule when;

    int64_t fingerprints[2]; /* of its columns and of its version, which checkpoints hold */
    double last_time, *state, *body_state;
    tf_word file_name;
    tf_csv csv;
    tf_totals *parts; /* scratch, as are the arrays of the selection */

    tf_field place; /* among the model's fields; it has no parts */
    tf_active_selection selection;
} tf_user_stage;

/* The engine's calls for a stage or an observer, and for a potential. */
extern const tf_stage_kind tf_user_stage_calls, tf_user_potential_calls;

#endif
