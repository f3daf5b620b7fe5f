/* The fields that checkpoints of earlier formats hold in another form. */
#include <string.h>

#include "src/nbody/nbody.h"

/* Up to format 2 a checkpoint lists the rows of each component in turn, and then those of none. */
void tf_upgrade_nbody(tf_run *run, const char *field, tf_window rows, void *values)
{
    enum { PIECE = 1 << 14 };
    const tf_nbody *nbody = run->state;
    tf_h5 *file = &run->checkpoints.resumed;
    if (strcmp(field, "components") != 0 || tf_checkpoint_version(file) > 2)
        tf_h5_reject(file, "%s is missing", tf_field_name(field).text);
    memset(values, TF_NO_COMPONENT, rows.count);
    size_t first = 0;
    for (size_t component = 0; component < nbody->component_count; component++)
        for (const size_t end = first + (size_t)tf_count_all(nbody->components[component].count_of_type);
             first < end;) {
            uint32_t members[PIECE];
            const size_t some = TF_MIN(end - first, PIECE);
            tf_h5_read_rows(file, tf_field_name("members").text, run->rows.total, first,
                            (tf_array){TF_UINT32, some, .data = members});
            for (size_t k = 0; k < some && file->status == TF_OK; k++)
                if (members[k] >= rows.first && members[k] < rows.first + rows.count)
                    ((uint8_t *)values)[members[k] - rows.first] = (uint8_t)component;
            first += some;
        }
}
