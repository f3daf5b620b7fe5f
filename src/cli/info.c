/* treefall info */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "src/cli/cli.h"
#include "src/io/snapshot.h"

static void print_progress(const tf_clock *clock)
{
    printf("time %.9g of %.9g, step %" PRId64 " of %" PRId64 " (%.0f%%)\n", tf_clock_time(clock), clock->end,
           clock->step, clock->steps,
           clock->steps > 0 ? floor(100.0 * (double)clock->step / (double)clock->steps) : 100);
}

static tf_status read_checkpoint(const char *path, tf_clock *clock, bool *is_damaged, tf_error *error)
{
    tf_h5 file;
    TF_TRY(tf_checkpoint_verify(&file, path, is_damaged, error));
    tf_checkpoint_read_clock(&file, clock);
    return tf_h5_close(&file);
}

typedef struct verdict {
    int good, damaged;
    tf_clock newest;
} verdict;

static tf_status describe_checkpoints(const char *directory, verdict *found, tf_error *error)
{
    for (int64_t number = INT64_MAX;;) {
        tf_path path;
        tf_clock clock;
        bool is_damaged = false;
        TF_TRY(tf_find_numbered(directory, &tf_checkpoint_names, number, &number, error));
        if (number < 0)
            return TF_OK;
        TF_TRY(tf_numbered_path(&path, directory, &tf_checkpoint_names, number, error));
        const tf_status status = read_checkpoint(path.text, &clock, &is_damaged, error);
        if (status != TF_OK && !tf_exists(path.text)) /* a live run has just pruned it */
            continue;
        if (is_damaged) {
            printf("checkpoint:   DAMAGED: %s\n", error->message);
            found->damaged++;
            continue;
        }
        TF_TRY(status);
        printf("checkpoint:   %s verifies, at time %.9g\n", path.text, tf_clock_time(&clock));
        if (found->good++ == 0)
            found->newest = clock;
    }
}

static tf_status describe_diagnostics(const char *directory, tf_error *error)
{
    tf_path path;
    tf_column time, energy;
    TF_TRY(tf_path_format(&path, error, "%s/" TF_DIAGNOSTICS, directory));
    if (!tf_exists(path.text))
        return TF_OK;
    TF_TRY(tf_series_scan(path.text, "time", &time, error));
    TF_TRY(tf_series_scan(path.text, "energy_error", &energy, error));
    if (energy.rows > 0)
        printf("energy error: %.2e at time %.9g; largest in size %.2e\n", energy.last, time.last,
               energy.largest);
    return TF_OK;
}

static tf_status describe_run(const char *directory, tf_error *error)
{
    if (!tf_is_run_directory(directory))
        return TF_REFUSE(error, "%s is not a run directory", directory);
    verdict found = {0};
    int64_t last = 0;
    TF_TRY(describe_checkpoints(directory, &found, error));
    const bool is_complete = found.good > 0 && found.newest.step == found.newest.steps;
    printf("state:        %s\n", tf_is_being_run(directory) ? "running"
                                 : is_complete              ? "complete"
                                 : found.good > 0           ? "stopped; can be resumed"
                                                            : "stopped, with no usable checkpoint");
    if (found.good > 0) {
        printf("safe up to:   ");
        print_progress(&found.newest);
    }
    TF_TRY(tf_find_numbered(directory, &tf_snapshot_names, INT64_MAX, &last, error));
    if (last >= 0)
        printf("snapshots:    up to %s\n", tf_numbered_name(&tf_snapshot_names, last).text);
    TF_TRY(describe_diagnostics(directory, error));
    return found.damaged > 0 ? TF_FAIL(error, "%d of the %d checkpoints are damaged", found.damaged,
                                       found.damaged + found.good)
                             : TF_OK;
}

static tf_status describe_checkpoint(const char *path, tf_error *error)
{
    tf_clock clock;
    bool is_damaged = false;
    const tf_status status = read_checkpoint(path, &clock, &is_damaged, error);
    TF_TRY(is_damaged ? TF_FAILED : status);
    printf("a checkpoint that verifies: ");
    print_progress(&clock);
    return TF_OK;
}

static tf_status describe_bodies(const char *path, tf_error *error)
{
    tf_particle_header header;
    TF_TRY(tf_survey_particles(path, &header, error));
    printf("bodies at time %s, in %d file%s\n", tf_number(header.time).text, header.parts,
           header.parts == 1 ? "" : "s");
    for (int type = 0; type < TF_TYPES; type++)
        if (header.count[type] > 0)
            printf("type %d: %zu\n", type, header.count[type]);
    return TF_OK;
}

static tf_status execute(const tf_arguments *arguments, tf_error *error)
{
    const char *path = arguments->operand;
    struct stat about;
    if (stat(path, &about) != 0)
        return TF_REFUSE_ERRNO(error, "%s", path);
    if (S_ISDIR(about.st_mode))
        return describe_run(path, error);
    if (!S_ISREG(about.st_mode) || !tf_is_hdf5(path))
        return describe_bodies(path, error);
    tf_h5 file;
    tf_h5_open(&file, path, error);
    const bool is_checkpoint = tf_h5_has(&file, TF_CHECKPOINT_GROUP, NULL);
    TF_TRY(tf_h5_close(&file));
    return is_checkpoint ? describe_checkpoint(path, error) : describe_bodies(path, error);
}

const tf_command tf_info_command = {
    .name = "info",
    .operand = "FILE|DIR",
    .needs_operand = true,
    .help = "Describe a run directory, a checkpoint or a snapshot. Fails if a checkpoint is damaged.",
    .flags = "",
    .execute = execute,
};
