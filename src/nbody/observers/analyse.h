/* What the files of the analyse stage share. */
#ifndef TF_NBODY_OBSERVERS_ANALYSE_H
#define TF_NBODY_OBSERVERS_ANALYSE_H

#include "src/analysis/structure.h"
#include "src/nbody/components.h"

enum { TF_COMPONENT_TABLE, TF_PROFILE_TABLE, TF_MODE_TABLE, TF_ANALYSE_TABLES };

typedef struct tf_component_log {
    const char *name;
    int component;         /* or TF_ANY */
    tf_membership binding; /* it, and what it may be bound to */
    tf_word file_names[TF_ANALYSE_TABLES];
    tf_csv tables[TF_ANALYSE_TABLES];
    size_t columns;  /* of the first */
    double range[2]; /* of its profile; 0 until the first */

    /* Of the present moment. */
    tf_halo found;
    tf_bound_part bound;
    double radii[TF_MAX_LIST], core, reach, edge; /* the last three hold a few bodies, 90% and 99% */
} tf_component_log;

typedef struct tf_analyse {
    tf_schedule when;
    tf_list percent, modes;
    const char *bound_to;
    tf_bins profiles;

    tf_text header, old_header, mode_header;
    tf_component_log logs[TF_MAX_COMPONENTS + 1];
    size_t log_count;
    tf_component_finder finder;
    tf_motion on_host; /* the run's, for profiles and modes */
} tf_analyse;

void tf_add_table(tf_component_log *log, tf_run *run, int table, const char *header, double bytes);

/* For profiles and modes, in analyse_structure.c. The last follows the centres. */
TF_STATUS tf_plan_structure(tf_stage *stage, tf_run *run, tf_error *error);
TF_STATUS tf_start_structure(tf_stage *stage, tf_run *run, tf_error *error);
TF_STATUS tf_write_structure(tf_analyse *self, tf_run *run, tf_error *error);

#endif
