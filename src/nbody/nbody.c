#include "src/nbody/nbody.h"

const char *const tf_type_names[] = {"1", "2", "3", "4", "5", NULL};

tf_status tf_choose_types(const tf_stage *stage, const tf_nbody *nbody, unsigned chosen,
                          int64_t count[TF_TYPES], tf_error *error)
{
    int64_t total = 0;
    for (int type = 1; type < TF_TYPES; type++)
        total += count[type] = chosen >> (type - 1) & 1 ? nbody->count_of_type[type] : 0;
    return total > 0 ? TF_OK
                     : TF_REFUSE_AT(tf_location_of(&stage->section, "types"), error,
                                    "%s.types: the run has no bodies of these types", stage->section.name);
}

tf_softening_classes tf_classes_of(const tf_nbody *nbody, const int64_t count_of_type[TF_TYPES])
{
    tf_softening_classes classes = {0};
    for (int type = 0; type < TF_TYPES; type++) {
        if (count_of_type[type] == 0)
            continue;
        const uint32_t end = classes.begin[classes.count] + (uint32_t)count_of_type[type];
        const double length = nbody->own_length_types >> type & 1 ? 0 : nbody->softening.value[type];
        if (classes.count == 0 || classes.softening[classes.count - 1] != length)
            classes.softening[classes.count++] = length;
        classes.begin[classes.count] = end;
    }
    return classes;
}

void tf_add_members(tf_membership *members, const tf_nbody *nbody, int component)
{
    bool chosen[TF_MAX_POPULATIONS];
    tf_choose_populations(&nbody->populations, component, TF_ANY, chosen);
    for (int p = 0; p < nbody->populations.count; p++)
        members->chosen[p / 64] |= (uint64_t)chosen[p] << p % 64;
}

bool tf_fields_do_work(const tf_nbody *nbody)
{
    bool does = false;
    for (size_t k = 0; k < nbody->fields.count; k++)
        does = does || tf_field_changes(nbody->fields.at[k]);
    for (size_t k = 0; k < nbody->paths.satellite_count; k++)
        does = does || nbody->paths.satellites[k].friction;
    return does;
}
