/* treefall info */
#include "src/cli/info.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "src/io/snapshots/write.h"
#include "src/vegetation/vegetation.h"

static tf_word time_in_words(const tf_description *d, double time)
{
    return tf_quantity(time, 9, TF_TIME, &d->units);
}

/* Without a readable pipeline, times stay plain numbers. */
static void find_units(const char *directory, tf_description *d)
{
    tf_path path;
    tf_error ignored;
    tf_pipeline pipeline = {0};
    if (tf_path_format(&path, &ignored, "%s/" TF_RESOLVED_PIPELINE, directory) == TF_OK &&
        tf_load_pipeline(&pipeline, &(tf_arguments){path.text}, &ignored) == TF_OK)
        d->units = pipeline.units;
    tf_pipeline_free(&pipeline);
}

static void describe_progress(const tf_clock *clock, const char *label, tf_description *d)
{
    tf_text_add(&d->plain, "%stime %s of %s, step %" PRId64 " of %" PRId64 " (%.0f%%)\n", label,
                time_in_words(d, tf_clock_time(clock)).text, time_in_words(d, clock->end).text, clock->step,
                clock->steps,
                clock->steps > 0 ? floor(100.0 * (double)clock->step / (double)clock->steps) : 100);
    tf_json_number(&d->json, "time", tf_clock_time(clock));
    tf_json_number(&d->json, "end", clock->end);
    tf_json_number(&d->json, "step", (double)clock->step);
    tf_json_number(&d->json, "steps", (double)clock->steps);
}

static tf_status read_checkpoint(const char *path, tf_clock *clock, bool *is_damaged, tf_error *error)
{
    tf_h5 file;
    TF_TRY(tf_checkpoint_verify(&file, path, NULL, is_damaged, error));
    tf_checkpoint_read_clock(&file, clock);
    return tf_h5_close(&file);
}

typedef struct mac {
    int good, damaged;
    tf_clock newest;
} mac;

static tf_status describe_checkpoints(const char *directory, mac *found, tf_description *d, tf_error *error)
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
        if (!is_damaged)
            TF_TRY(status);
        tf_json_open(&d->json, NULL, '{');
        tf_json_text(&d->json, "file", path.text);
        tf_json_number(&d->json, "time", is_damaged ? NAN : tf_clock_time(&clock));
        tf_json_text(&d->json, "damage", is_damaged ? error->message : NULL);
        tf_json_close(&d->json, '}');
        if (is_damaged) {
            tf_text_add(&d->plain, "checkpoint:   DAMAGED: %s\n", error->message);
            found->damaged++;
            continue;
        }
        tf_text_add(&d->plain, "checkpoint:   %s verifies, at time %s\n", path.text,
                    time_in_words(d, tf_clock_time(&clock)).text);
        if (found->good++ == 0)
            found->newest = clock;
    }
}

static tf_status describe_diagnostics(const char *directory, tf_description *d, tf_error *error)
{
    tf_path path;
    tf_csv_summary time, energy;
    TF_TRY(tf_path_format(&path, error, "%s/" TF_DIAGNOSTICS, directory));
    if (!tf_exists(path.text))
        return TF_OK;
    TF_TRY(tf_csv_scan(path.text, "time", &time, error));
    TF_TRY(tf_csv_scan(path.text, "energy_error", &energy, error));
    if (energy.rows == 0)
        return TF_OK;
    tf_text_add(&d->plain, "energy error: %.2e at time %s; largest in size %.2e\n", energy.last,
                time_in_words(d, time.last).text, energy.largest);
    tf_json_number(&d->json, "energy_error", energy.last);
    tf_json_number(&d->json, "largest_energy_error", energy.largest);
    return TF_OK;
}

static tf_status describe_run(const char *directory, mac *found, tf_description *d, tf_error *error)
{
    if (!tf_is_run_directory(directory))
        return TF_REFUSE(error, "%s is not a run directory", directory);
    find_units(directory, d);
    tf_json_text(&d->json, "kind", "run");
    tf_json_open(&d->json, "checkpoints", '[');
    TF_TRY(describe_checkpoints(directory, found, d, error));
    tf_json_close(&d->json, ']');
    const bool is_running = tf_is_being_run(directory),
               is_complete = found->good > 0 && found->newest.step == found->newest.steps;
    const char *state = is_running ? "running" : is_complete ? "complete" : "stopped";
    tf_text_add(&d->plain, "state:        %s%s\n", state,
                is_running || is_complete ? ""
                : found->good > 0         ? "; can be resumed"
                                          : ", with no usable checkpoint");
    tf_json_text(&d->json, "state", state);
    if (found->good > 0)
        describe_progress(&found->newest, "safe up to:   ", d);
    int64_t snapshot = 0, map = 0;
    TF_TRY(tf_find_numbered(directory, &tf_snapshot_names, INT64_MAX, &snapshot, error));
    TF_TRY(tf_find_numbered(directory, &tf_map_names, INT64_MAX, &map, error));
    const int64_t last = TF_MAX(snapshot, map);
    const tf_word name = tf_numbered_name(map > snapshot ? &tf_map_names : &tf_snapshot_names, last);
    if (last >= 0)
        tf_text_add(&d->plain, "%-13s up to %s\n", map > snapshot ? "maps:" : "snapshots:", name.text);
    tf_json_text(&d->json, "last_snapshot", last >= 0 ? name.text : NULL);
    return describe_diagnostics(directory, d, error);
}

static tf_status describe_checkpoint(const char *path, tf_description *d, tf_error *error)
{
    tf_clock clock;
    bool is_damaged = false;
    const tf_status status = read_checkpoint(path, &clock, &is_damaged, error);
    TF_TRY(is_damaged ? TF_FAILED : status);
    tf_json_text(&d->json, "kind", "checkpoint");
    describe_progress(&clock, "a checkpoint that verifies: ", d);
    return TF_OK;
}

/* A damaged one may show it in no other way. */
static bool is_named_as_checkpoint(const char *path)
{
    const char *slash = strrchr(path, '/');
    return fnmatch("checkpoint_[0-9]*.hdf5*", slash ? slash + 1 : path, 0) == 0;
}

static void describe_map(tf_h5 *file, tf_description *d)
{
    tf_map map = {tf_grid_fields};
    tf_read_map_header(file, &map);
    tf_text_add(&d->plain, "a map of the vegetation at time %s, with %zu by %zu cells\n",
                tf_number(map.time).text, map.nx, map.ny);
    tf_json_text(&d->json, "kind", "map");
    tf_json_number(&d->json, "time", map.time);
    tf_json_number(&d->json, "nx", (double)map.nx);
    tf_json_number(&d->json, "ny", (double)map.ny);
}

static void describe_catalogue(tf_h5 *file, tf_description *d)
{
    double time = NAN, groups = NAN;
    tf_h5_get(file, "/Header", "Time", &time, 1);
    tf_h5_get(file, "/Header", "Ngroups_Total", &groups, 1);
    tf_text_add(&d->plain, "a catalogue of %.0f haloes at z=%.6g\n", groups, 1 / time - 1);
    tf_json_text(&d->json, "kind", "haloes");
    tf_json_number(&d->json, "time", time);
    tf_json_number(&d->json, "count", groups);
}

static tf_status describe(const tf_arguments *arguments, mac *found, tf_description *d, tf_error *error)
{
    tf_path path;
    struct stat about;
    TF_TRY(tf_locate_particles(&path, arguments->operand, error));
    if (stat(path.text, &about) != 0)
        return TF_REFUSE_ERRNO(error, "%s", path.text);
    tf_json_text(&d->json, "path", path.text);
    if (S_ISDIR(about.st_mode))
        return describe_run(path.text, found, d, error);
    if (S_ISREG(about.st_mode) && tf_is_hdf5(path.text)) {
        tf_h5 file;
        tf_h5_open(&file, path.text, error);
        const bool is_checkpoint = tf_h5_has(&file, TF_CHECKPOINT_GROUP, NULL),
                   is_map = tf_h5_has(&file, "/biomass", NULL),
                   is_catalogue =
                       tf_h5_has(&file, "/IDs/ID", NULL) && tf_h5_has(&file, "/Header", "LinkingLength");
        if (tf_h5_has(&file, TF_CHECKPOINT_PART, NULL))
            tf_h5_reject(&file, "this is one part of a checkpoint: name the file beside its directory");
        if (is_map)
            describe_map(&file, d);
        if (is_catalogue)
            describe_catalogue(&file, d);
        const tf_status status = tf_h5_close(&file);
        if (is_checkpoint || (status != TF_OK && is_named_as_checkpoint(path.text)))
            return describe_checkpoint(path.text, d, error);
        if (is_map || is_catalogue || status != TF_OK)
            return status;
    } else if (is_named_as_checkpoint(path.text)) {
        return describe_checkpoint(path.text, d, error);
    }
    return tf_describe_bodies(&(tf_input){path.text, arguments->columns, arguments->skip_lines}, d, error);
}

static tf_status execute(const tf_arguments *arguments, tf_error *error)
{
    tf_description d = {.units = tf_nbody_units()};
    mac found = {0};
    tf_json_open(&d.json, NULL, '{');
    tf_status status = describe(arguments, &found, &d, error);
    tf_json_close(&d.json, '}');
    if (status == TF_OK)
        status = tf_print(arguments->json ? &d.json.text : &d.plain, error);
    tf_text_free(&d.plain);
    tf_text_free(&d.json.text);
    TF_TRY(status);
    return found.damaged > 0
               ? TF_FAIL(error, "damaged checkpoints: %d of %d", found.damaged, found.damaged + found.good)
               : TF_OK;
}

const tf_command tf_info_command = {
    .name = "info",
    .operand = "FILE|DIR",
    .needs_operand = true,
    .help = "Describe a run directory, a checkpoint, a map, a halo catalogue or any file of bodies. Fails if "
            "a checkpoint is damaged.",
    .flags = "json columns skip-lines",
    .execute = execute,
};
