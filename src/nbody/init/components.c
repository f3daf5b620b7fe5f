/* The components that an init stage inherits from a snapshot. */
#include "src/io/snapshots/components.h"
#include "src/nbody/init.h"
#include "src/nbody/nbody.h"

static bool overlaps_another(const tf_listed_components *listed, size_t own)
{
    for (size_t k = 0; k < listed->count; k++)
        if (k != own && (tf_is_in_range(&listed->at[k], listed->at[own].id_range[0]) ||
                         tf_is_in_range(&listed->at[own], listed->at[k].id_range[0])))
            return true;
    return false;
}

/* NULL if there is no reason not to keep it. */
static const char *find_obstacle(const tf_run *run, const tf_listed_components *listed, size_t k)
{
    const tf_nbody *nbody = run->state;
    const char *name = listed->names[k].text;
    bool is_taken = strcmp(name, "all") == 0;
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++)
        is_taken = is_taken || (tf_given(&stage->section, "name") && !stage->kind->only_observes &&
                                strcmp(stage->section.name, name) == 0);
    for (size_t other = 0; other < nbody->component_count; other++)
        is_taken = is_taken || strcmp(nbody->components[other].name, name) == 0;
    if (is_taken)
        return "its name is taken";
    if (!tf_is_plain_name(name) || strlen(name) > TF_MAX_NAME_LENGTH)
        return "its name cannot be part of a file's";
    if (overlaps_another(listed, k))
        return "its IDs lie among another's";
    return nbody->component_count + 1 < TF_MAX_COMPONENTS ? NULL : "there are too many";
}

static void add_inherited(tf_nbody *nbody, tf_component component, const tf_word *name)
{
    nbody->inherited_names[nbody->inherited_count] = *name;
    component.name = nbody->inherited_names[nbody->inherited_count++].text;
    nbody->components[nbody->component_count++] = component;
}

tf_status tf_init_inherit(tf_stage *stage, tf_run *run, tf_error *error)
{
    tf_init *self = stage->section.values;
    tf_nbody *nbody = run->state;
    if (self->component != TF_NO_COMPONENT || self->renumber || !self->header.has_ids ||
        self->header.parts > 1)
        return TF_OK;
    tf_listed_components listed;
    TF_TRY(tf_read_components(self->path.text, &listed, error));
    self->first_inherited = nbody->component_count;
    for (size_t k = 0; k < listed.count; k++) {
        tf_component taken = {.id_range = {listed.at[k].id_range[0], listed.at[k].id_range[1]}};
        for (int type = 0; type < TF_TYPES; type++)
            taken.count_of_type[tf_init_type(self, type)] +=
                tf_init_count(self, type) > 0 ? listed.at[k].count_of_type[type] : 0;
        if (tf_count_all(taken.count_of_type) == 0)
            continue;
        const char *obstacle = find_obstacle(run, &listed, k);
        if (obstacle)
            tf_say(&run->log, TF_WARNING, "%s: its component %s is not kept, since %s", self->path.text,
                   listed.names[k].text, obstacle);
        else
            add_inherited(nbody, taken, &listed.names[k]);
    }
    self->inherited_count = nbody->component_count - self->first_inherited;
    return TF_OK;
}

void tf_init_sort_heirs(const tf_init *self, const tf_run *run, const tf_portion parts[TF_TYPES])
{
    const tf_nbody *nbody = run->state;
    for (int type = 0; type < TF_TYPES; type++) {
        const tf_particles rows = parts[type].rows;
        uint8_t *of_row = tf_particles_column(rows, TF_POPULATIONS_COLUMN).data;
        for (size_t k = self->first_inherited; of_row && k < self->first_inherited + self->inherited_count;
             k++) {
            const uint8_t population =
                tf_population_of(&nbody->populations, (int)k, tf_init_type(self, type));
            for (size_t row = 0; row < rows.count; row++)
                of_row[row] = tf_is_in_range(&nbody->components[k], rows.ids[row]) ? population : of_row[row];
        }
    }
}

tf_status tf_keep_inherited(tf_run *run)
{
    tf_nbody *nbody = run->state;
    if (run->is_resuming ? !tf_h5_has(&run->resumed, tf_kept_name("model", "inherited").text, NULL)
                         : nbody->inherited_count == 0)
        return TF_OK;
    tf_word *names = nbody->inherited_names;
    tf_keep(run, "model", "inherited", (tf_array){TF_UINT8, TF_MAX_COMPONENTS, sizeof *names, .data = names},
            NULL);
    for (size_t k = 0; run->is_resuming && nbody->component_count < TF_MAX_COMPONENTS && *names[k].text;
         k++) {
        names[k].text[TF_MAX_NAME_LENGTH] = '\0';
        add_inherited(nbody, (tf_component){0}, &names[k]);
    }
    return run->resumed.status;
}
