#include "src/nbody/populations.h"

#include <string.h>

static void add_populations(tf_populations *populations, uint8_t component,
                            const int64_t count_of_type[TF_TYPES])
{
    for (int type = 0; type < TF_TYPES; type++)
        if (count_of_type[type] > 0) {
            populations->bodies[populations->count] = count_of_type[type];
            populations->component[populations->count] = component;
            populations->type[populations->count++] = (uint8_t)type;
        }
}

void tf_list_populations(tf_populations *populations, const int64_t count_of_type[TF_TYPES],
                         const tf_component *components, size_t component_count)
{
    int64_t unnamed[TF_TYPES];
    memcpy(unnamed, count_of_type, sizeof unnamed);
    for (size_t k = 0; k < component_count; k++) {
        add_populations(populations, (uint8_t)k, components[k].count_of_type);
        for (int type = 0; type < TF_TYPES; type++)
            unnamed[type] -= components[k].count_of_type[type];
    }
    add_populations(populations, TF_NO_COMPONENT, unnamed);
}

bool tf_ids_tell_components(const tf_populations *populations, const tf_component *components,
                            size_t component_count)
{
    /* Checkpoints of format 1 list no components, which then seem empty. */
    for (size_t k = 0; k < component_count; k++)
        if (tf_count_all(components[k].count_of_type) == 0)
            return false;
    int with_gaps[TF_TYPES] = {0};
    for (int p = 0; p < populations->count; p++) {
        const tf_component *own =
            populations->component[p] == TF_NO_COMPONENT ? NULL : &components[populations->component[p]];
        const bool has_gaps = !own || (uint64_t)own->id_range[1] - (uint64_t)own->id_range[0] >=
                                          (uint64_t)tf_count_all(own->count_of_type);
        if (has_gaps && ++with_gaps[populations->type[p]] > 1)
            return false;
    }
    return true;
}

uint8_t tf_population_of(const tf_populations *populations, int component, int type)
{
    for (int p = 0; p < populations->count; p++)
        if (populations->component[p] == component && populations->type[p] == type)
            return (uint8_t)p;
    return 0;
}

int64_t tf_choose_populations(const tf_populations *populations, int component, int type,
                              bool chosen[TF_MAX_POPULATIONS])
{
    int64_t bodies = 0;
    for (int p = 0; p < populations->count; p++) {
        chosen[p] = (component == TF_ANY || populations->component[p] == component) &&
                    (type == TF_ANY || populations->type[p] == type);
        bodies += chosen[p] ? populations->bodies[p] : 0;
    }
    return bodies;
}

/* Whether a population is part of a promise for the bodies of a component or a type. With under 0.1% of them
 * it hardly moves their percentile. */
static bool counts_in(const tf_populations *populations, int population, int component, int type)
{
    bool chosen[TF_MAX_POPULATIONS];
    const int64_t bodies = tf_choose_populations(populations, component, type, chosen);
    const bool is_promised = bodies >= TF_PROMISED_BODIES || (component == TF_ANY && type == TF_ANY);
    return is_promised && component != TF_NO_COMPONENT && populations->bodies[population] > bodies / 1000;
}

bool tf_has_promise(const tf_populations *all, int population)
{
    return all->bodies[population] >= TF_PROMISED_BODIES ||
           counts_in(all, population, all->component[population], TF_ANY) ||
           counts_in(all, population, TF_ANY, all->type[population]) ||
           counts_in(all, population, TF_ANY, TF_ANY);
}
