/* treefall slurm */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "config.h"
#include "src/cli/directives.h"
#include "src/cli/job.h"

static tf_status note_memory(void *context, tf_run *run, tf_error *error)
{
    tf_slurm_job *planned = context;
    planned->memory =
        fmax(planned->memory,
             (double)tf_run_host_bytes(run) + (planned->gpus > 0 ? 0 : (double)tf_arena_bytes(&run->arena)));
    return TF_OK;
}

/* Every run is checked now, rather than after a wait in the queue. */
static tf_status plan_runs(tf_slurm_job *planned, tf_error *error)
{
    TF_TRY(tf_list_runs(planned->arguments, &planned->sweep, error));
    for (size_t k = 0; k < planned->sweep.count; k++) {
        const tf_arguments *run = &planned->sweep.runs[k];
        const tf_status status = tf_with_plan(run, true, note_memory, planned, error);
        TF_TRY(planned->sweep.count > 1 ? tf_in_context(status, error, "%s", run->output) : status);
    }
    return TF_OK;
}

static tf_status execute(const tf_arguments *arguments, tf_error *error)
{
    const bool has_count = arguments->gpus >= 0 && !tf_asks_for_gpus(arguments->sbatch_options);
    const int gpus = has_count ? arguments->gpus : arguments->backend != TF_BACKEND_CPU;
    if (arguments->backend == TF_BACKEND_CUDA && gpus == 0)
        return TF_REFUSE(error, "--backend cuda cannot go with --gpus 0");
    if (arguments->ranks % arguments->nodes != 0)
        return TF_REFUSE(error, "--ranks %d is not a multiple of --nodes %d", arguments->ranks,
                         arguments->nodes);
#ifndef TF_HAVE_MPI
    if (arguments->ranks > 1)
        return TF_REFUSE(error, "--ranks needs a treefall that was configured --with-mpi");
#endif
    if (gpus > 0 && strcmp(TF_CUDA_SUMMARY, "without CUDA") == 0)
        fputs("warning: the job asks for a GPU, and this treefall was built without CUDA. Build it "
              "--with-cuda, or "
              "pass --gpus 0\n",
              stderr);
    tf_slurm_job planned = {.arguments = arguments, .gpus = gpus};
    tf_status status = plan_runs(&planned, error);
    if (status == TF_OK)
        status = tf_print_job(&planned, error);
    tf_document_free(&planned.sweep.strings);
    return status;
}

const tf_command tf_slurm_command = {
    .name = "slurm",
    .operand = "PIPELINE.yaml",
    .needs_operand = true,
    .help = "Print a Slurm job script that requeues itself until the run ends, or an array of them.",
    .flags = "output set backend threads time partition account gpus ranks nodes sbatch setup sweep",
    .execute = execute,
};
