/* A run that a program has opened. */
#ifndef TF_API_RUN_H
#define TF_API_RUN_H

#include "src/api/context.h"
#include "src/engine/execute.h"

/* What treefall_run_get and _set may do during a call of a user's stage or potential. */
typedef struct tf_access {
    int role;
    uint32_t count;
    const uint32_t *rows; /* of a potential's bodies, on the device; NULL: all */
    bool is_first;        /* among the external fields */
    bool has_acceleration, has_potential, outdates_forces; /* by what it has set */
} tf_access;

struct treefall_run {
    tf_run run; /* comes first, so that stages find the rest */
    treefall_context *context;
    tf_pipeline pipeline;
    tf_run_controls controls;

    /* The N-body model, with the context's stages too. */
    tf_model nbody;
    const tf_stage_kind *kinds[2 * TF_MAX_USER_STAGES];

    bool is_busy;   /* in a call that may call back */
    bool has_ended; /* for good or ill */
    tf_status outcome;
    tf_access *access; /* NULL outside a user's stage */
    double next_progress;
};

/* Loads the pipeline of a run that has its context. */
TF_STATUS tf_load_given(treefall_run *self, const treefall_pipeline *given, bool is_partial, tf_error *error);

/* stages.c: the engine's descriptor of a user's stage. */
const tf_stage_kind *tf_engine_kind(const struct tf_user_kind *kind);

#endif
