/* A Slurm job, and its script. */
#ifndef TF_CLI_JOB_H
#define TF_CLI_JOB_H

#include "src/cli/runs.h"

/* One run, or an array of them. */
typedef struct tf_slurm_job {
    const tf_arguments *arguments;
    int gpus;
    tf_sweep sweep;
    double memory; /* that the largest needs on the host, for each rank */
} tf_slurm_job;

TF_STATUS tf_print_job(const tf_slurm_job *planned, tf_error *error);

#endif
