/* The time bins of block steps, which users know as levels, and which of them are active at which tick. */
#ifndef TF_NBODY_TIME_BINS_H
#define TF_NBODY_TIME_BINS_H

#include "kernels/physics/gravity/walk.h"
#include "kernels/physics/kernels.h"
#include "kernels/physics/levels.h"
#include "src/engine/clock.h"

#define TF_LEVELS_COLUMN "levels"
#define TF_HISTORIES_COLUMN "histories"

/* Starts as {0}, which stands for one shared step. */
typedef struct tf_levels {
    int count;
    bool are_used; /* if there are several, or were before a resume, or the run is cosmological */
    tf_histories histories;
    uint8_t *of_row;               /* on the device */
    int64_t bodies[TF_MAX_LEVELS]; /* on all ranks together */
    int64_t too_fast;              /* of the bodies that were last active */
} tf_levels;

/* Only before a full pass may a run stop, take a checkpoint, or move bodies between ranks. */
typedef enum tf_pass_kind {
    TF_FULL_PASS,    /* drifts all bodies, and builds a new tree */
    TF_REFRESH_PASS, /* drifts all bodies, and measures all cells of the old tree */
    TF_SPARSE_PASS   /* touches only the active bodies and their cells: see prediction.h */
} tf_pass_kind;

/* The rows of the bodies from some level on, in order. */
typedef struct tf_row_list {
    uint32_t *rows; /* on the device */
    uint32_t count;
    int lowest;
} tf_row_list;

/* Starts as {0}. */
/* The passes since the last full one. Work is that of the walks, in pair interactions. */
typedef struct tf_series {
    int64_t count, targets;
    double work;
    /* Of targets that walk alone: the work for each in the first pass of a level, and all work beyond that.
     */
    double first_work[TF_MAX_LEVELS], excess;
} tf_series;

typedef struct tf_passes {
    bool has_tree;     /* from a tree stage, and so kept between passes: those that analyse builds are not */
    tf_pass_kind kind; /* of the pass under way; once its steps are closed, of the next */
    tf_series series;

    /* These are {0} except from the start of a sparse pass to the end of the last in a row. */
    tf_lag lag;
    tf_row_list active;
    /* The lists of earlier passes that still hold, by rising level. Each follows the one before in `rows`. */
    tf_row_list lists[TF_MAX_LEVELS];
    int list_count;

    uint32_t *rows;
    tf_active_selection selection;
} tf_passes;

static inline bool tf_has_levels(const tf_levels *levels)
{
    return levels->are_used;
}

/* The ticks to the next moment at which a body is active. */
static inline int64_t tf_levels_stride(const tf_levels *levels)
{
    int deepest = TF_MAX_LEVELS - 1;
    while (deepest > 0 && levels->bodies[deepest] == 0)
        deepest--;
    return TF_TICKS >> deepest;
}

static inline tf_activity tf_activity_at(const tf_levels *levels, int64_t tick)
{
    tf_activity activity = {levels->of_row, 0};
    while (tick % (TF_TICKS >> activity.lowest) != 0)
        activity.lowest++;
    return activity;
}

/* The bodies that are not active. */
static inline int64_t tf_idle_at(const tf_levels *levels, int64_t tick)
{
    int64_t idle = 0;
    for (int level = tf_activity_at(levels, tick).lowest - 1; level >= 0; level--)
        idle += levels->bodies[level];
    return idle;
}

/* Runs a choice, and brings its report on this rank's bodies to the host. */
static inline TF_STATUS tf_report_levels(tf_device *device, const tf_level_choice *choice,
                                         tf_level_report *report, tf_error *error)
{
    TF_TRY(tf_fill(device, choice->report, 0, sizeof *report, error));
    TF_TRY(device->kernels->choose_levels(device, choice, error));
    return tf_download(device, report, choice->report, sizeof *report, error);
}

#endif
