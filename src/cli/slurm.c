/* treefall slurm. The script's fixed part is that of pipelines/job.sbatch, which the build turns into
 * strings. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/cli/cli.h"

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

static void print_directives(const tf_arguments *arguments, const tf_run *run, int gpus)
{
    const long minutes = (long)ceil((arguments->job_time > 0 ? arguments->job_time : 86400) / 60);
    const double memory =
        (double)tf_run_host_bytes(run) + (gpus > 0 ? 0 : (double)tf_arena_bytes(&run->arena));
    print_job_name(run->pipeline->settings.output);
    printf("#SBATCH --time=%ld-%02ld:%02ld:00\n", minutes / 1440, minutes / 60 % 24, minutes % 60);
    if (arguments->partition)
        printf("#SBATCH --partition=%s\n", arguments->partition);
    if (arguments->account)
        printf("#SBATCH --account=%s\n", arguments->account);
    printf("#SBATCH --ntasks=1\n#SBATCH --cpus-per-task=%d\n",
           arguments->threads > 0 ? arguments->threads : 4);
    if (gpus > 0)
        printf("#SBATCH --gres=gpu:%d\n", gpus);
    bool asks_memory = false;
    for (const char *const *option = arguments->sbatch_options; *option; option++)
        asks_memory = asks_memory || strncmp(*option, "--mem", strlen("--mem")) == 0;
    if (!asks_memory) /* with room for a tree that outgrows its estimate, and for the CUDA runtime */
        printf("#SBATCH --mem=%.0fM\n", ceil(1.25 * memory / 0x1p20) + (gpus > 0 ? 2048 : 256));
    printf("#SBATCH --signal=B:USR1@%ld\n#SBATCH --requeue\n#SBATCH --open-mode=append\n",
           minutes < 20 ? 15 * minutes : 300);
    for (const char *const *option = arguments->sbatch_options; *option; option++)
        printf("#SBATCH %s\n", *option);
}

static tf_status print_script(const tf_arguments *arguments, const tf_run *run, tf_error *error)
{
    const int gpus = arguments->has_gpus ? arguments->gpus : arguments->backend != TF_BACKEND_CPU;
    tf_path here, program;
    if (!getcwd(here.text, sizeof here.text) || !realpath("/proc/self/exe", program.text))
        return TF_FAIL_ERRNO(error, "cannot find the working directory and this program");
    printf("#!/bin/bash\n# Submit this with sbatch. It requeues itself until the run ends.\n");
    print_directives(arguments, run, gpus);
    print_quoted("\ncd ", here.text);
    printf(" || exit 1\n");
    for (const char *const *line = arguments->setup_lines; *line; line++)
        printf("%s\n", *line);
    print_quoted("output=", run->pipeline->settings.output);
    print_quoted("\ncommand=(", program.text);
    print_quoted(arguments->operand[0] == '-' ? " run ./" : " run ", arguments->operand);
    printf(" --backend %s", gpus == 0 || arguments->backend == TF_BACKEND_CPU ? "cpu" : "cuda");
    printf(" --threads \"${SLURM_CPUS_PER_TASK:-1}\"");
    for (const char *const *override = arguments->overrides; *override; override++)
        print_quoted(" --set ", *override);
    printf(")\n\n");
    for (size_t line = 0; line < TF_COUNT(fixed_part); line++)
        puts(fixed_part[line]);
    return TF_OK;
}

/* The pipeline is checked now, rather than after a wait in the queue. */
static tf_status execute(const tf_arguments *arguments, tf_error *error)
{
    if (arguments->backend == TF_BACKEND_CUDA && arguments->has_gpus && arguments->gpus == 0)
        return TF_REFUSE(error, "--backend cuda cannot go with --gpus 0");
    return tf_with_plan(arguments, true, print_script, error);
}

const tf_command tf_slurm_command = {
    .name = "slurm",
    .operand = "PIPELINE.yaml",
    .needs_operand = true,
    .help = "Print a Slurm job script that requeues itself until the run ends.",
    .flags = "osbtTpagSL",
    .execute = execute,
};
