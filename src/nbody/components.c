#include "src/nbody/components.h"

#include <stdlib.h>

static bool has(const tf_membership *members, int population)
{
    return members->chosen[population / 64] >> population % 64 & 1;
}

tf_status tf_plan_finder(tf_component_finder *finder, const tf_stage *stage, tf_run *run, int64_t most,
                         tf_error *error)
{
    const tf_nbody *nbody = run->state;
    const size_t rows = TF_MIN((size_t)most, run->store.capacity);
    if (stage->is_added && run->is_resuming &&
        !tf_ids_tell_components(&nbody->populations, nbody->components, nbody->component_count))
        return TF_REFUSE_AT(stage->section.location, error,
                            "%s cannot be added to this run, since its checkpoints may not say which init "
                            "each body came from. Give each init consecutive IDs, or have %s from the start",
                            stage->section.name, stage->section.name);
    finder->stage = stage;
    TF_DECLARE(&run->arena, "members", TF_SCRATCH, finder->members, rows);
    run->host_bytes += run->store.capacity * (sizeof *finder->rows + 1);
    return tf_halo_finder_declare(&finder->halo, (uint32_t)rows, &nbody->solver.options, &run->arena, error);
}

void tf_finder_free(tf_component_finder *finder)
{
    free(finder->rows);
    tf_halo_finder_free(&finder->halo);
}

tf_status tf_find_component(const tf_nbody *nbody, const char *name, int *component, tf_error *error)
{
    tf_nearest nearest = {.word = name};
    for (*component = 0; *component < (int)nbody->component_count; ++*component) {
        if (strcmp(nbody->components[*component].name, name) == 0)
            return TF_OK;
        tf_nearest_offer(&nearest, nbody->components[*component].name);
    }
    return TF_REFUSE(error, "no component is named '%s'%s", name, tf_nearest_hint(&nearest).text);
}

tf_membership tf_members_of_component(const tf_nbody *nbody, int component)
{
    tf_membership members = {0};
    tf_add_members(&members, nbody, component);
    return members;
}

int64_t tf_count_members(const tf_nbody *nbody, const tf_membership *members)
{
    int64_t count = 0;
    for (int p = 0; p < nbody->populations.count; p++)
        count += has(members, p) ? nbody->populations.bodies[p] : 0;
    return count;
}

/* Neighbouring rows mostly have one population. */
static uint32_t end_of_run(const uint8_t *of_row, uint32_t row, uint32_t count)
{
    const uint8_t population = of_row[row];
    while (row < count && of_row[row] == population)
        row++;
    return row;
}

tf_status tf_list_rows(tf_component_finder *finder, const tf_run *run, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    const uint32_t count = nbody->count;
    if (!finder->rows && !(finder->rows = calloc(run->store.capacity + 1, sizeof *finder->rows + 1)))
        return TF_OUT_OF_MEMORY(error);
    uint8_t *of_row = (uint8_t *)(finder->rows + run->store.capacity);
    if (nbody->populations.of_row)
        TF_TRY(tf_download(run->device, of_row, nbody->populations.of_row, count, error));
    uint32_t next[TF_MAX_POPULATIONS + 1] = {0};
    for (uint32_t row = 0, end = 0; row < count; row = end) {
        end = end_of_run(of_row, row, count);
        next[of_row[row] + 1] += end - row;
    }
    for (int p = 0; p < nbody->populations.count; p++)
        next[p + 1] += next[p];
    memcpy(finder->first, next, sizeof next);
    for (uint32_t row = 0; row < count;) {
        const uint32_t end = end_of_run(of_row, row, count);
        uint32_t *slot = finder->rows + next[of_row[row]];
        next[of_row[row]] += end - row;
        while (row < end)
            *slot++ = row++;
    }
    return TF_OK;
}

/* Where a population's rows lie among those of the members. */
static tf_window window_of(const tf_component_finder *finder, const tf_populations *populations,
                           const tf_membership *members, int population)
{
    tf_window window = {0, finder->first[population + 1] - finder->first[population]};
    for (int p = 0; p < populations->count; p++)
        if (has(members, p) && populations->type[p] < populations->type[population] + (p < population))
            window.first += finder->first[p + 1] - finder->first[p];
    return window;
}

tf_status tf_find_members(tf_component_finder *finder, const tf_run *run, const tf_membership *members,
                          tf_halo *found, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    const tf_populations *populations = &nbody->populations;
    int64_t own_of_type[TF_TYPES] = {0};
    for (int p = 0; p < populations->count; p++) {
        if (!has(members, p))
            continue;
        const tf_window window = window_of(finder, populations, members, p);
        own_of_type[populations->type[p]] += (int64_t)window.count;
        TF_TRY(tf_upload(run->device, finder->members + window.first, finder->rows + finder->first[p],
                         window.count * sizeof *finder->rows, error));
    }
    const tf_subset subset = {tf_motion_of(run),
                              &run->store,
                              nbody->softenings,
                              finder->members,
                              tf_count_members(nbody, members),
                              tf_classes_of(nbody, own_of_type),
                              nbody->solver.options.law};
    return tf_in_context(tf_find_halo(&finder->halo, &subset, found, error), error,
                         nbody->has_self_gravity
                             ? "%s"
                             : "%s takes its softening from a force stage, so add tree and force before it",
                         finder->stage->section.name);
}

tf_status tf_measure_component(tf_component_finder *finder, const tf_run *run, const tf_membership *members,
                               int component, const tf_halo *own, tf_bound_part *bound, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    const tf_membership part = tf_members_of_component(nbody, component);
    tf_window windows[TF_TYPES] = {{0, finder->halo.request.motion.count}};
    const bool is_whole = memcmp(part.chosen, members->chosen, sizeof part.chosen) == 0;
    size_t count = is_whole;
    for (int p = 0; p < nbody->populations.count && !is_whole; p++)
        if (has(&part, p))
            windows[count++] = window_of(finder, &nbody->populations, members, p);
    return tf_measure_bound(&finder->halo, own, tf_count_members(nbody, &part), windows, count, bound, error);
}
