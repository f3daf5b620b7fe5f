#include "src/io/snapshots/catalogue.h"

#include <stdlib.h>

#include "src/io/snapshots/header.h"

#define MEMBER(name) (offsetof(tf_group, name) / sizeof(double))

/* GADGET-4's GroupVel is a times the peculiar velocity. */
static const struct group_dataset {
    const char *name;
    size_t first, width;
    tf_type stored;
    bool is_by_type; /* it has a column for each, which is 0 but for the bodies' own */
    double power_of_a;
    tf_exponents unit;
} datasets[] = {
    {"/Group/GroupLen", MEMBER(bodies), 0, TF_INT64},
    {"/Group/GroupLenType", MEMBER(bodies), TF_TYPES, TF_INT64, true},
    {"/Group/GroupOffsetType", MEMBER(offset), TF_TYPES, TF_INT64, true},
    {"/Group/GroupMass", MEMBER(mass), 0, TF_FLOAT64, .unit.mass = 1},
    {"/Group/GroupMassType", MEMBER(mass), TF_TYPES, TF_FLOAT64, true, .unit.mass = 1},
    {"/Group/GroupPos", MEMBER(centre), 3, TF_FLOAT64, .unit = {.length = 1, .a = 1}},
    {"/Group/GroupVel", MEMBER(velocity), 3, TF_FLOAT64, .power_of_a = 1.5, .unit = {.velocity = 1, .a = -1}},
};

static void write_header(tf_h5 *file, const tf_catalogue *catalogue, const tf_group_list *list)
{
    tf_write_universe(file, catalogue->universe, catalogue->time, catalogue->units);
    tf_h5_set_number(file, "/Header", "NumFiles", TF_INT32, 1);
    tf_h5_set_number(file, "/Header", "Ngroups_ThisFile", TF_INT64, (double)list->count);
    tf_h5_set_number(file, "/Header", "Ngroups_Total", TF_INT64, (double)list->count);
    tf_h5_set_number(file, "/Header", "Nids_ThisFile", TF_INT64, (double)list->members);
    tf_h5_set_number(file, "/Header", "Nids_Total", TF_INT64, (double)list->members);
    tf_h5_set_number(file, "/Header", "LinkingLength", TF_FLOAT64, catalogue->linking_length);
    tf_write_provenance(file, TF_CATALOGUE_FORMAT_VERSION, &catalogue->provenance);
}

tf_status tf_write_catalogue(const char *path, const tf_catalogue *catalogue, const tf_group_list *list,
                             tf_error *error)
{
    double *table = malloc((list->count + 1) * TF_TYPES * sizeof *table);
    if (!table)
        return TF_OUT_OF_MEMORY(error);
    tf_h5 file;
    tf_h5_create(&file, path, false, error);
    write_header(&file, catalogue, list);
    for (const struct group_dataset *d = datasets; d < datasets + TF_COUNT(datasets); d++) {
        const size_t width = TF_MAX(d->width, 1);
        const double factor = pow(catalogue->time, d->power_of_a);
        for (size_t k = 0; k < list->count * width; k++) {
            const double *values = (const double *)&list->groups[k / width] + d->first;
            table[k] = !d->is_by_type                        ? factor * values[k % width]
                       : (int)(k % width) == catalogue->type ? *values
                                                             : 0;
        }
        tf_h5_write(&file, d->name, (tf_array){TF_FLOAT64, list->count, d->width, .data = table}, d->stored);
        tf_write_unit(&file, d->name, d->unit, catalogue->units);
    }
    tf_h5_write(&file, "/IDs/ID", (tf_array){TF_UINT64, list->members, .data = list->ids}, TF_UINT64);
    free(table);
    return tf_h5_close(&file);
}
