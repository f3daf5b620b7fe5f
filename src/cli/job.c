/* The script's fixed parts are those of pipelines/job.sbatch, which the build turns into strings. */
#include "src/cli/job.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/cli/directives.h"

static const char *const preamble[] = {
#include "job_preamble.inc"
};

static const char *const fixed_part[] = {
#include "job_script.inc"
};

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

static void print_directives(const tf_slurm_job *planned)
{
    const tf_arguments *arguments = planned->arguments;
    const int gpus = planned->gpus;
    const long minutes = (long)ceil((arguments->job_time > 0 ? arguments->job_time : 86400) / 60);
    print_job_name(planned->sweep.output);
    if (arguments->sweeps[0])
        printf("#SBATCH --array=0-%zu\n", planned->sweep.count - 1);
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
    const int gres = tf_asks_for_gpus(arguments->sbatch_options) ? 0 : gpus * per_node;
    if (gres > 0)
        printf("#SBATCH --gres=gpu:%d\n", gres);
    if (!tf_asks_for_memory(arguments->sbatch_options)) /* with room for a tree that outgrows its estimate,
                                                           and for the CUDA runtime */
        printf("#SBATCH --mem=%.0fM\n",
               per_node * (ceil(1.25 * planned->memory / 0x1p20) + (gpus > 0 ? 2048 : 256)));
    printf("#SBATCH --signal=B:USR1@%ld\n#SBATCH --requeue\n#SBATCH --open-mode=append\n",
           minutes < 20 ? 15 * minutes : 300);
    tf_print_own_directives(arguments->sbatch_options, gres);
}

static void print_run(const tf_arguments *run)
{
    print_quoted("output=", run->output);
    printf(" settings=(");
    for (const char *const *override = run->overrides; *override; override++)
        print_quoted(override == run->overrides ? "--set " : " --set ", *override);
    printf(")");
}

static void print_runs(const tf_slurm_job *planned)
{
    if (!planned->arguments->sweeps[0]) {
        print_run(&planned->sweep.runs[0]);
        return;
    }
    printf("case $SLURM_ARRAY_TASK_ID in\n");
    for (size_t k = 0; k < planned->sweep.count; k++) {
        printf("  %zu) ", k);
        print_run(&planned->sweep.runs[k]);
        printf(" ;;\n");
    }
    printf("  *) echo \"this array has no task '$SLURM_ARRAY_TASK_ID'\" >&2; exit 2 ;;\nesac");
}

tf_status tf_print_job(const tf_slurm_job *planned, tf_error *error)
{
    const tf_arguments *arguments = planned->arguments;
    tf_path here, program;
    if (!getcwd(here.text, sizeof here.text) || !realpath("/proc/self/exe", program.text))
        return TF_FAIL_ERRNO(error, "cannot find the working directory and this program");
    printf("#!/bin/bash\n# Submit this with sbatch. It requeues itself until the run ends.\n");
    print_directives(planned);
    putchar('\n');
    for (size_t line = 0; line < TF_COUNT(preamble); line++)
        puts(preamble[line]);
    print_quoted("cd ", here.text);
    printf(" || exit 1\n");
    for (const char *const *line = arguments->setup_lines; *line; line++)
        printf("%s\n", *line);
    print_runs(planned);
    /* Ranks leave together with status 75, and none must be killed for that. One that dies ends the rest. */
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
