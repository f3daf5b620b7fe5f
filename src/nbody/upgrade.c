/* The columns that checkpoints of earlier formats hold in another form. Up to format 3 they have no scales of
 * forces and no populations, and only those of runs with an analyse stage say which component a row belongs
 * to. Also the columns that a changed pipeline needs for the first time. */
#include <string.h>

#include "src/engine/resume.h"
#include "src/nbody/model.h"

enum { PIECE = 1 << 14 };

/* Format 2 lists the rows of each component in turn, and then those of none. */
static tf_status read_members(tf_run *run, tf_window rows, uint8_t *components)
{
    const tf_nbody *nbody = run->state;
    size_t first = 0;
    for (size_t component = 0; component < nbody->component_count; component++)
        for (const size_t end = first + (size_t)tf_count_all(nbody->components[component].count_of_type);
             first < end;) {
            uint32_t members[PIECE];
            const size_t some = TF_MIN(end - first, PIECE);
            TF_TRY(tf_resume_read(run, "members", first, (tf_array){TF_UINT32, some, .data = members}));
            for (size_t k = 0; k < some; k++)
                if (members[k] >= rows.first && members[k] < rows.first + rows.count)
                    components[members[k] - rows.first] = (uint8_t)component;
            first += some;
        }
    return TF_OK;
}

/* Where the IDs of components interleave, the narrowest range is the best guess. Only the steering of the
 * accuracy may then depend on it: see tf_ids_tell_components. */
static uint8_t component_by_id(const tf_nbody *nbody, int type, int64_t id)
{
    uint8_t best = TF_NO_COMPONENT;
    int64_t narrowest = INT64_MAX;
    for (size_t k = 0; k < nbody->component_count; k++) {
        const int64_t *range = nbody->components[k].id_range;
        if (nbody->components[k].count_of_type[type] > 0 && id >= range[0] && id <= range[1] &&
            range[1] - range[0] < narrowest) {
            narrowest = range[1] - range[0];
            best = (uint8_t)k;
        }
    }
    return best;
}

static tf_status read_ids(tf_run *run, tf_window rows, uint8_t *components)
{
    const tf_nbody *nbody = run->state;
    for (int type = 0; type < TF_TYPES; type++) {
        const tf_window of_type = tf_overlap(tf_window_of_type(nbody->count_of_type, type), rows);
        for (size_t first = of_type.first; first < of_type.first + of_type.count; first += PIECE) {
            int64_t ids[PIECE];
            const size_t some = tf_overlap((tf_window){first, PIECE}, of_type).count;
            TF_TRY(tf_resume_read(run, "ids", first, (tf_array){TF_INT64, some, .data = ids}));
            for (size_t k = 0; k < some; k++)
                components[first + k - rows.first] = component_by_id(nbody, type, ids[k]);
        }
    }
    return TF_OK;
}

static tf_status find_scales(tf_run *run, tf_window rows, tf_packed_scale *scales)
{
    const tf_nbody *nbody = run->state;
    for (size_t done = 0; done < rows.count; done += PIECE) {
        tf_force force[PIECE];
        const size_t some = TF_MIN(rows.count - done, PIECE);
        TF_TRY(tf_resume_read(run, TF_SELF_FORCE, rows.first + done,
                              (tf_array){TF_FLOAT64, some, 4, .data = force}));
        for (size_t k = 0; k < some; k++)
            scales[done + k] = tf_scale_of(force[k], 1 / (run->pipeline->units.G * nbody->mass));
    }
    return TF_OK;
}

tf_status tf_upgrade_nbody(tf_run *run, const char *column, tf_window rows, void *values)
{
    const tf_nbody *nbody = run->state;
    tf_h5 *file = &run->resumed;
    if (strcmp(column, TF_SCALES_COLUMN) == 0)
        return find_scales(run, rows, values);
    if (strcmp(column, TF_WORK_COLUMN) == 0) {
        memset(values, 0, rows.count * sizeof(tf_work_done));
        return TF_OK;
    }
    const bool is_levels = strcmp(column, TF_LEVELS_COLUMN) == 0;
    if ((is_levels || strcmp(column, TF_HISTORIES_COLUMN) == 0) &&
        !tf_resumes_column(run, TF_LEVELS_COLUMN)) {
        memset(values, 0, rows.count * (is_levels ? sizeof(uint8_t) : sizeof(tf_history)));
        return TF_OK;
    }
    if (strcmp(column, TF_POPULATIONS_COLUMN) != 0)
        tf_h5_reject(file, "%s is missing", tf_column_path(column).text);
    TF_TRY(file->status);
    memset(values, TF_NO_COMPONENT, rows.count);
    if (tf_resumes_column(run, "components"))
        TF_TRY(
            tf_resume_read(run, "components", rows.first, (tf_array){TF_UINT8, rows.count, .data = values}));
    else if (tf_resumes_column(run, "members"))
        TF_TRY(read_members(run, rows, values));
    else
        TF_TRY(read_ids(run, rows, values));
    for (int type = 0; type < TF_TYPES; type++) {
        const tf_window of_type = tf_overlap(tf_window_of_type(nbody->count_of_type, type), rows);
        for (size_t k = of_type.first - rows.first; k < of_type.first - rows.first + of_type.count; k++)
            ((uint8_t *)values)[k] = tf_population_of(&nbody->populations, ((uint8_t *)values)[k], type);
    }
    return TF_OK;
}
