/* treefall slurm. The script's fixed part is that of pipelines/job.sbatch, which the build turns into
 * strings. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config.h"
#include "src/cli/sweep.h"

static const char *const fixed_part[] = {
#include "job_script.inc"
};

/* One run, or an array of them. */
typedef struct job {
    const tf_arguments *arguments;
    int gpus;
    const char *output; /* before a sweep adds to it */
    size_t count;
    tf_arguments *runs;
    double memory; /* that the largest needs on the host, for each rank */
    tf_document strings;
} job;

static void print_quoted(const char *before, const char *text)
{
    printf("%s'", before);
    for (; *text; text++)
        fputs(*text == '\'' ? "'\\''" : (char[]){*text, '\0'}, stdout);
    putchar('\'');
}

static void print_job_name(const char *directory)
{
    const char *end = directory + strlen(directory), *name = NULL;
    while (end > directory && end[-1] == '/')
        end--;
    for (name = end; name > directory && name[-1] != '/';)
        name--;
    printf("#SBATCH --job-name=treefall-");
    for (; name < end; name++)
        putchar(isalnum((unsigned char)*name) || strchr("-.", *name) ? *name : '_');
    putchar('\n');
}

static void print_directives(const job *planned)
{
    const tf_arguments *arguments = planned->arguments;
    const int gpus = planned->gpus;
    const long minutes = (long)ceil((arguments->job_time > 0 ? arguments->job_time : 86400) / 60);
    print_job_name(planned->output);
    if (arguments->sweeps[0])
        printf("#SBATCH --array=0-%zu\n", planned->count - 1);
    printf("#SBATCH --time=%ld-%02ld:%02ld:00\n", minutes / 1440, minutes / 60 % 24, minutes % 60);
    if (arguments->partition)
        printf("#SBATCH --partition=%s\n", arguments->partition);
    if (arguments->account)
        printf("#SBATCH --account=%s\n", arguments->account);
    const int per_node = arguments->ranks / arguments->nodes;
    if (arguments->ranks > 1)
        printf("#SBATCH --nodes=%d\n#SBATCH --ntasks-per-node=%d\n", arguments->nodes, per_node);
    printf("#SBATCH --ntasks=%d\n#SBATCH --cpus-per-task=%d\n", arguments->ranks,
           arguments->threads > 0 ? arguments->threads : 4);
    if (gpus > 0)
        printf("#SBATCH --gres=gpu:%d\n", gpus * per_node);
    bool asks_memory = false;
    for (const char *const *option = arguments->sbatch_options; *option; option++)
        asks_memory = asks_memory || strncmp(*option, "--mem", strlen("--mem")) == 0;
    if (!asks_memory) /* with room for a tree that outgrows its estimate, and for the CUDA runtime */
        printf("#SBATCH --mem=%.0fM\n",
               per_node * (ceil(1.25 * planned->memory / 0x1p20) + (gpus > 0 ? 2048 : 256)));
    printf("#SBATCH --signal=B:USR1@%ld\n#SBATCH --requeue\n#SBATCH --open-mode=append\n",
           minutes < 20 ? 15 * minutes : 300);
    for (const char *const *option = arguments->sbatch_options; *option; option++)
        printf("#SBATCH %s\n", *option);
}

static void print_run(const tf_arguments *run)
{
    print_quoted("output=", run->output);
    printf(" settings=(");
    for (const char *const *override = run->overrides; *override; override++)
        print_quoted(override == run->overrides ? "--set " : " --set ", *override);
    printf(")");
}

static void print_runs(const job *planned)
{
    if (!planned->arguments->sweeps[0]) {
        print_run(&planned->runs[0]);
        return;
    }
    printf("case $SLURM_ARRAY_TASK_ID in\n");
    for (size_t k = 0; k < planned->count; k++) {
        printf("  %zu) ", k);
        print_run(&planned->runs[k]);
        printf(" ;;\n");
    }
    printf("  *) echo \"this array has no task '$SLURM_ARRAY_TASK_ID'\" >&2; exit 2 ;;\nesac");
}

static tf_status print_script(const job *planned, tf_error *error)
{
    const tf_arguments *arguments = planned->arguments;
    tf_path here, program;
    if (!getcwd(here.text, sizeof here.text) || !realpath("/proc/self/exe", program.text))
        return TF_FAIL_ERRNO(error, "cannot find the working directory and this program");
    printf("#!/bin/bash\n# Submit this with sbatch. It requeues itself until the run ends.\n");
    print_directives(planned);
    print_quoted("\ncd ", here.text);
    printf(" || exit 1\n");
    for (const char *const *line = arguments->setup_lines; *line; line++)
        printf("%s\n", *line);
    print_runs(planned);
    /* All ranks leave together with status 75, and none must be killed for that. One that dies takes the rest
     * along. */
    printf("\ncommand=(%s",
           arguments->ranks > 1
               ? "srun --kill-on-bad-exit=0 --wait=60 --cpus-per-task \"${SLURM_CPUS_PER_TASK:-1}\"\n  "
               : "");
    print_quoted("", program.text);
    print_quoted(arguments->operand[0] == '-' ? " run ./" : " run ", arguments->operand);
    printf(" --backend %s", planned->gpus == 0 || arguments->backend == TF_BACKEND_CPU ? "cpu" : "cuda");
    printf(" --threads \"${SLURM_CPUS_PER_TASK:-1}\" \"${settings[@]}\")\n\n");
    for (size_t line = 0; line < TF_COUNT(fixed_part); line++)
        puts(fixed_part[line]);
    return TF_OK;
}

static tf_status note_memory(void *context, tf_run *run, tf_error *error)
{
    job *planned = context;
    planned->memory =
        fmax(planned->memory,
             (double)tf_run_host_bytes(run) + (planned->gpus > 0 ? 0 : (double)tf_arena_bytes(&run->arena)));
    return TF_OK;
}

/* The pipeline may be whole only with a sweep's values, so it is read with the first of them. */
static tf_status find_output(job *planned, tf_error *error)
{
    tf_arguments first;
    tf_pipeline pipeline = {0};
    TF_TRY(tf_make_case(planned->arguments, "", 0, &planned->strings, &first, error));
    first.output = planned->arguments->output;
    const tf_status status = tf_load_pipeline(&pipeline, &first, error);
    if (status == TF_OK)
        planned->output =
            tf_document_text(&planned->strings, pipeline.settings.output, strlen(pipeline.settings.output));
    tf_pipeline_free(&pipeline);
    TF_TRY(status);
    return planned->output ? TF_OK : TF_OUT_OF_MEMORY(error);
}

/* Every run is checked now, rather than after a wait in the queue. */
static tf_status plan_runs(job *planned, tf_error *error)
{
    TF_TRY(tf_count_cases(planned->arguments->sweeps, &planned->count, error));
    TF_TRY(find_output(planned, error));
    planned->runs = tf_document_memory(&planned->strings, planned->count * sizeof *planned->runs);
    if (!planned->runs)
        return TF_OUT_OF_MEMORY(error);
    for (size_t k = 0; k < planned->count; k++) {
        tf_arguments *run = &planned->runs[k];
        TF_TRY(tf_make_case(planned->arguments, planned->output, k, &planned->strings, run, error));
        for (const tf_arguments *earlier = planned->runs; earlier < run; earlier++)
            if (strcmp(earlier->output, run->output) == 0)
                return TF_REFUSE(error, "--sweep: two runs would share the directory %s", run->output);
        const tf_status status = tf_with_plan(run, true, note_memory, planned, error);
        TF_TRY(planned->count > 1 ? tf_in_context(status, error, "%s", run->output) : status);
    }
    return TF_OK;
}

static tf_status execute(const tf_arguments *arguments, tf_error *error)
{
    if (arguments->backend == TF_BACKEND_CUDA && arguments->has_gpus && arguments->gpus == 0)
        return TF_REFUSE(error, "--backend cuda cannot go with --gpus 0");
    if (arguments->ranks % arguments->nodes != 0)
        return TF_REFUSE(error, "--ranks %d is not a multiple of --nodes %d", arguments->ranks,
                         arguments->nodes);
#ifndef TF_HAVE_MPI
    if (arguments->ranks > 1)
        return TF_REFUSE(error, "--ranks needs a treefall that was configured --with-mpi");
#endif
    job planned = {arguments, arguments->has_gpus ? arguments->gpus : arguments->backend != TF_BACKEND_CPU};
    tf_status status = plan_runs(&planned, error);
    if (status == TF_OK)
        status = print_script(&planned, error);
    tf_document_free(&planned.strings);
    return status;
}

const tf_command tf_slurm_command = {
    .name = "slurm",
    .operand = "PIPELINE.yaml",
    .needs_operand = true,
    .help = "Print a Slurm job script that requeues itself until the run ends, or an array of them.",
    .flags = "osbtTpagrNSLW",
    .execute = execute,
};
