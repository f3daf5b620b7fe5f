#include "src/engine/checkpoint_format.h"

#include <math.h>
#include <stdio.h>

const tf_numbered tf_checkpoint_names = {"checkpoint_", ".hdf5"};

tf_dataset_name tf_kept_name(const char *owner, const char *name)
{
    tf_dataset_name full;
    snprintf(full.text, sizeof full.text, "/State/%s/%s", owner, name);
    return full;
}

tf_dataset_name tf_column_path(const char *name)
{
    tf_dataset_name full;
    snprintf(full.text, sizeof full.text, "/Fields/%s", name);
    return full;
}

static int whole_number(tf_h5 *file, const char *attribute, double least)
{
    double value = 0;
    tf_h5_get(file, TF_CHECKPOINT_GROUP, attribute, &value, 1);
    return (int)fmin(fmax(value, least), INT_MAX);
}

int tf_checkpoint_version(tf_h5 *file)
{
    return whole_number(file, "format_version", 0);
}

int tf_checkpoint_ranks(tf_h5 *file)
{
    return whole_number(file, "ranks", 1);
}

tf_clock_value tf_clock_value_at(tf_clock *clock, int index)
{
    const tf_clock_value values[TF_CLOCK_VALUES] = {
        {"start", {TF_FLOAT64, 1, .data = &clock->start}, 1},
        {"end", {TF_FLOAT64, 1, .data = &clock->end}, 1},
        {"dt", {TF_FLOAT64, 1, .data = &clock->dt}, 1},
        {"step", {TF_INT64, 1, .data = &clock->step}, 1},
        {"steps", {TF_INT64, 1, .data = &clock->steps}, 1},
        {"longest", {TF_FLOAT64, 1, .data = &clock->longest}, 1},
        {"tick", {TF_INT64, 1, .data = &clock->tick}, 2},
    };
    return values[index];
}

void tf_checkpoint_read_clock(tf_h5 *file, tf_clock *clock)
{
    *clock = (tf_clock){0};
    for (int k = 0; k < TF_CLOCK_VALUES; k++) {
        const tf_clock_value held = tf_clock_value_at(clock, k);
        if (tf_checkpoint_version(file) >= held.since)
            tf_h5_read(file, tf_kept_name("time", held.name).text, held.value);
    }
    if (tf_h5_has(file, tf_kept_name("time", "scale").text, NULL))
        tf_h5_read(file, tf_kept_name("time", "scale").text, (tf_array){TF_FLOAT64, 2, .data = clock->scale});
}

static tf_status verify_part(tf_h5 *joined, int number)
{
    const char *path = joined->path.text;
    const bool is_stamped = tf_checkpoint_version(joined) >= 4;
    uint64_t stamp = 0;
    if (is_stamped)
        tf_h5_read_rows(joined, TF_CHECKPOINT_STAMPS, (size_t)tf_checkpoint_ranks(joined), (size_t)number,
                        (tf_array){TF_UINT64, 1, .data = &stamp});
    TF_TRY(joined->status);
    tf_path part;
    tf_h5 file;
    TF_TRY(tf_find_part(&part, path, number, joined->error));
    if (!tf_exists(part.text))
        return TF_REFUSE(joined->error, "%s: its part %s is missing", path, part.text);
    tf_h5_open(&file, part.text, joined->error);
    if (tf_h5_read_stamp(&file) != stamp)
        tf_h5_reject(&file, "this is not part %d of %s: " TF_MISPLACED_PART, number, path);
    tf_h5_verify(&file);
    return tf_h5_close(&file);
}

/* Every rank learns of damage that one has found. */
static tf_status share_damage(tf_h5 *file, tf_comm *comm, bool *is_damaged)
{
    if (!*is_damaged)
        TF_TRY(file->status);
    int64_t finder = *is_damaged ? tf_rank(comm) : tf_ranks(comm);
    *is_damaged = false;
    TF_TRY(tf_comm_allreduce(comm, TF_MINIMUM, &finder, 1, file->error));
    if (finder == tf_ranks(comm))
        return TF_OK;
    TF_TRY(tf_comm_broadcast(comm, (int)finder, file->error, sizeof *file->error, file->error));
    *is_damaged = true;
    return TF_BAD_INPUT;
}

tf_status tf_checkpoint_verify(tf_h5 *file, const char *path, tf_comm *comm, bool *is_damaged,
                               tf_error *error)
{
    tf_h5_open(file, path, error);
    const int version = tf_checkpoint_version(file);
    if (version == 0)
        tf_h5_reject(file, "not a treefall checkpoint");
    if (version > TF_CHECKPOINT_FORMAT_VERSION)
        tf_h5_reject(file, "its format version is %d, and this treefall reads up to %d: use a later one",
                     version, TF_CHECKPOINT_FORMAT_VERSION);
    tf_h5_verify(file);
    const int parts = tf_checkpoint_ranks(file);
    for (int part = tf_rank(comm); parts > 1 && part < parts && file->status == TF_OK; part += tf_ranks(comm))
        file->status = verify_part(file, part);
    *is_damaged = file->status == TF_BAD_INPUT && version <= TF_CHECKPOINT_FORMAT_VERSION;
    file->status = share_damage(file, comm, is_damaged);
    return file->status == TF_OK ? TF_OK : tf_h5_close(file);
}
