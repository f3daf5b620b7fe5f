#include "src/io/snapshots/components.h"

#include <stdio.h>

#include "src/io/hdf5/h5.h"

static const char group[] = "/Run/Components";

static void add_component(tf_h5 *file, const char *name, void *context)
{
    tf_listed_components *listed = context;
    double range[2] = {0};
    if (listed->count == TF_MAX_COMPONENTS || tf_h5_get(file, group, name, range, 2) != 2 ||
        !(range[0] >= 0 && range[0] <= range[1] && range[1] < 0x1p53))
        return;
    snprintf(listed->names[listed->count].text, sizeof(tf_word), "%s", name);
    listed->at[listed->count++] = (tf_component){.id_range = {(int64_t)range[0], (int64_t)range[1]}};
}

static void count_members(tf_h5 *file, int type, tf_listed_components *listed)
{
    enum { PIECE = 1 << 15 };
    int64_t ids[PIECE];
    tf_word dataset;
    snprintf(dataset.text, sizeof dataset.text, "/PartType%d/ParticleIDs", type);
    const size_t rows = tf_h5_has(file, dataset.text, NULL) ? tf_h5_size(file, dataset.text) : 0;
    for (size_t first = 0; first < rows && file->status == TF_OK; first += PIECE) {
        const size_t some = TF_MIN(rows - first, PIECE);
        tf_h5_read_rows(file, dataset.text, rows, first, (tf_array){TF_INT64, some, .data = ids});
        for (tf_component *one = listed->at; one < listed->at + listed->count && file->status == TF_OK; one++)
            for (size_t k = 0; k < some; k++)
                one->count_of_type[type] += tf_is_in_range(one, ids[k]);
    }
}

tf_status tf_read_components(const char *path, tf_listed_components *listed, tf_error *error)
{
    listed->count = 0;
    if (!tf_is_hdf5(path))
        return TF_OK;
    tf_h5 file;
    tf_h5_open(&file, path, error);
    tf_h5_list_attributes(&file, group, add_component, listed);
    for (int type = 0; type < TF_TYPES && listed->count > 0; type++)
        count_members(&file, type, listed);
    return tf_h5_close(&file);
}
