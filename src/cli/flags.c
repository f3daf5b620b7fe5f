/* Command-line flags, each stated once. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/cli/cli.h"

static tf_status read_switch(const tf_flag *flag, const char *text, void *into, tf_error *error)
{
    *(bool *)into = true;
    return TF_OK;
}

static tf_status read_text(const tf_flag *flag, const char *text, void *into, tf_error *error)
{
    *(const char **)into = text;
    return TF_OK;
}

static tf_status read_backend(const tf_flag *flag, const char *text, void *into, tf_error *error)
{
    static const char *const names[] = {
        [TF_BACKEND_AUTO] = "auto", [TF_BACKEND_CUDA] = "cuda", [TF_BACKEND_CPU] = "cpu"};
    for (size_t i = 0; i < TF_COUNT(names); i++)
        if (strcasecmp(text, names[i]) == 0) {
            *(tf_backend *)into = (tf_backend)i;
            return TF_OK;
        }
    return TF_REFUSE(error, "expected auto, cuda or cpu, not '%s'", text);
}

static tf_status read_count(const tf_flag *flag, const char *text, void *into, tf_error *error)
{
    char *end = NULL;
    const double number = strtod(text, &end);
    if (*end || number != floor(number) || number < flag->min || number > flag->max)
        return TF_REFUSE(error, "expected a whole number from %d to %d, not '%s'", flag->min, flag->max,
                         text);
    *(int *)into = (int)number;
    return TF_OK;
}

static tf_status read_gpus(const tf_flag *flag, const char *text, void *into, tf_error *error)
{
    return tf_in_context(read_count(flag, text, into, error), error,
                         "a rank uses one GPU at most: see --ranks");
}

static tf_status read_duration(const tf_flag *flag, const char *text, void *into, tf_error *error)
{
    TF_TRY(tf_parse_wall_time(text, into, error));
    return *(double *)into <= 1e9 ? TF_OK : TF_REFUSE(error, "'%s' is too long", text);
}

static tf_status append(const tf_flag *flag, const char *text, void *into, tf_error *error)
{
    const char **list = into;
    for (size_t i = 0; i < TF_MAX_REPEATS; i++)
        if (!list[i]) {
            list[i] = text;
            return TF_OK;
        }
    return TF_REFUSE(error, "may be given at most %d times", TF_MAX_REPEATS);
}

/* These go into #SBATCH lines, which have no quoting that could be relied on. */
static tf_status read_slurm_name(const tf_flag *flag, const char *text, void *into, tf_error *error)
{
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_-.,+@:/", *at))
            return TF_REFUSE(error, "a Slurm name cannot hold '%c'", *at);
    return read_text(flag, text, into, error);
}

static tf_status append_sbatch_option(const tf_flag *flag, const char *text, void *into, tf_error *error)
{
    if (text[0] != '-' || strpbrk(text, "\r\n"))
        return TF_REFUSE(error, "expected one option of sbatch on one line, as in --sbatch=--qos=long");
    return append(flag, text, into, error);
}

#define INTO(member) offsetof(tf_arguments, member)

static const tf_flag flags[] = {
    {"output", INTO(output), read_text, "DIR", "the run directory, instead of the pipeline's"},
    {"set", INTO(overrides), append, "KEY=VALUE",
     "override an option, as in --set force.accuracy=1e-4; may be repeated"},
    {"backend", INTO(backend), read_backend, "auto|cuda|cpu",
     "where to compute; auto takes the GPU if there is one"},
    {"threads", INTO(threads), read_count, "N",
     "CPU threads of each rank; the default is OMP_NUM_THREADS or all cores, and 4 in a job script", .min = 1,
     .max = TF_MAX_THREADS},
    {"max-walltime", INTO(max_walltime), read_duration, "DURATION",
     "stop in time, with a checkpoint: 12 h, 24:00:00 or 2-00:00:00"},
    {"fresh", INTO(fresh), read_switch, NULL, "start anew, moving an earlier run in the directory aside"},
    {"quiet", INTO(quiet), read_switch, NULL, "print only warnings and errors"},
    {"bodies", INTO(bodies), read_count, "N", "how many; the default is 4194304 on a GPU and 131072 on a CPU",
     .min = 2, .max = 2000000000},
    {"json", INTO(json), read_switch, NULL, "print JSON"},
    {"columns", INTO(columns), read_text, "NAMES", "a table's columns, as in --columns m,x,y,z,vx,vy,vz"},
    {"skip-lines", INTO(skip_lines), read_count, "N", "lines at the top of a table to pass over", .min = 0,
     .max = 2000000000},
    {"time", INTO(job_time), read_duration, "DURATION", "the time limit of each job; the default is 24 h"},
    {"partition", INTO(partition), read_slurm_name, "NAME", "the partition to submit to"},
    {"account", INTO(account), read_slurm_name, "NAME", "the account to charge"},
    {"gpus", INTO(gpus), read_gpus, "0|1", "GPUs for each rank; the default is 1, or 0 with --backend cpu",
     .min = 0, .max = 1},
    {"ranks", INTO(ranks), read_count, "N", "MPI ranks that share the run; the default is 1", .min = 1,
     .max = TF_MAX_RANKS},
    {"nodes", INTO(nodes), read_count, "N", "nodes that the ranks are spread over; the default is 1",
     .min = 1, .max = TF_MAX_RANKS},
    {"sbatch", INTO(sbatch_options), append_sbatch_option, "OPTION",
     "one more #SBATCH line, as in --sbatch=--qos=long; may be repeated"},
    {"sweep", INTO(sweeps), append, "KEY=A,B,...",
     "a run for each value; several sweeps give all combinations"},
    {"setup", INTO(setup_lines), append, "COMMAND",
     "a shell line to run first, as in --setup 'module load hdf5'; may be repeated"},
};

_Static_assert(TF_COUNT(flags) <= TF_MAX_FLAGS, "the parser has room for them");

static bool takes(const tf_command *command, const tf_flag *flag)
{
    for (const char *name = command->flags; *name; name += strspn(name, " ")) {
        const size_t length = strcspn(name, " ");
        if (length == strlen(flag->name) && strncmp(name, flag->name, length) == 0)
            return true;
        name += length;
    }
    return false;
}

const tf_flag *tf_next_flag(const tf_command *command, const tf_flag *flag)
{
    for (flag = flag ? flag + 1 : flags; flag < flags + TF_COUNT(flags); flag++)
        if (takes(command, flag))
            return flag;
    return NULL;
}
