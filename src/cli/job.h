/* A Slurm job, and its script. */
#ifndef TF_CLI_JOB_H
#define TF_CLI_JOB_H

#include "src/cli/cli.h"

/* One run, or an array of them. */
typedef struct tf_slurm_job {
    const tf_arguments *arguments;
    int gpus;
    const char *output; /* before a sweep adds to it */
    size_t count;
    tf_arguments *runs;
    double memory; /* that the largest needs on the host, for each rank */
    tf_document strings;
} tf_slurm_job;

TF_STATUS tf_print_job(const tf_slurm_job *planned, tf_error *error);

#endif
