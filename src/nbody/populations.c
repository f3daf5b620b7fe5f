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

void tf_number_populations(const tf_populations *populations, const int64_t count_of_type[TF_TYPES],
                           tf_window rows, uint8_t *values)
{
    for (int type = 0; type < TF_TYPES; type++) {
        uint8_t of_component[TF_NO_COMPONENT + 1] = {0};
        for (int p = 0; p < populations->count; p++)
            if (populations->type[p] == type)
                of_component[populations->component[p]] = (uint8_t)p;
        const tf_window of_type = tf_overlap(tf_window_of_type(count_of_type, type), rows);
        for (size_t row = of_type.first; row < of_type.first + of_type.count; row++)
            values[row - rows.first] = of_component[values[row - rows.first]];
    }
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
