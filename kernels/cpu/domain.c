/* Domain decomposition and migration. */
#include <string.h>

#include "kernels/cpu/internal.h"
#include "kernels/physics/domain.h"
#include "kernels/physics/gather.h"

tf_status tf_cpu_sample_rows(tf_device *device, const tf_domain_sampling *work, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_sample_row, work, work->local.count);
    return TF_OK;
}

tf_status tf_cpu_list_leavers(tf_device *device, const tf_leaver_list *work, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_list_if_leaving, work, work->local.count);
    return TF_OK;
}

/* One merge is far quicker than a search for each row. */
tf_status tf_cpu_merge_order(tf_device *device, const tf_merge_order *work, tf_error *error)
{
    for (uint32_t row = 0, gone = 0, come = 0; row < work->local.count; row++) {
        const uint64_t global_index = work->local.global_indices[row];
        while (come < work->arriving && work->come[come] < global_index)
            come++;
        if (gone < work->leaving && work->gone[gone] == global_index)
            gone++;
        else
            work->order[row - gone + come] = row;
    }
    for (size_t k = 0; k < work->arriving; k++)
        tf_order_arriving_row(work, k);
    return TF_OK;
}

/* The rows that stay keep their order, so their runs can shift in place: those that go down from the first
 * on, and those that go up from the last. */
tf_status tf_cpu_merge_rows(tf_device *device, const tf_gather *work, tf_error *error)
{
    const uint32_t *order = work->index;
    const size_t bytes = work->row_bytes;
    char *rows = (char *)work->from;
    for (uint32_t first = 0, end = 1; first < work->count; first = end++) {
        while (end < work->count && order[end] == order[end - 1] + 1 && order[end] < work->rows)
            end++;
        if (order[first] > first && order[first] < work->rows)
            memmove(rows + first * bytes, rows + order[first] * bytes, (end - first) * bytes);
    }
    for (uint32_t end = work->count, first = end - 1; end > 0; end = first--) {
        if (order[first] >= work->rows) {
            memcpy(rows + first * bytes, (const char *)work->more + (order[first] - work->rows) * bytes,
                   bytes);
            continue;
        }
        while (first > 0 && order[first - 1] + 1 == order[first])
            first--;
        if (order[first] < first)
            memmove(rows + first * bytes, rows + order[first] * bytes, (end - first) * bytes);
    }
    return TF_OK;
}
