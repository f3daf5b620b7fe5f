/* Gather, scatter and conversions. */
#include "kernels/physics/gather.h"

#include <string.h>

#include "kernels/cpu/internal.h"
#include "kernels/physics/convert.h"

/* Moves one thread's share of the rows. A constant `row_bytes` gives a loop compiled for that size. */
TF_INLINE void move_share(tf_gather move, bool is_scatter, size_t row_bytes)
{
    move.row_bytes = row_bytes;
#pragma omp for nowait
    for (uint32_t k = 0; k < move.count; k++)
        memcpy(tf_row_to_write(&move, is_scatter, k), tf_row_to_read(&move, is_scatter, k), row_bytes);
}

/* Copies of the usual sizes need no call. */
static tf_status move_rows(const tf_device *device, const tf_gather *move, bool is_scatter)
{
#pragma omp parallel num_threads(tf_threads_for(device, move->count))
    if (move->row_bytes == 32)
        move_share(*move, is_scatter, 32);
    else if (move->row_bytes == 24)
        move_share(*move, is_scatter, 24);
    else if (move->row_bytes == 16)
        move_share(*move, is_scatter, 16);
    else if (move->row_bytes == 4)
        move_share(*move, is_scatter, 4);
    else if (move->row_bytes == 1)
        move_share(*move, is_scatter, 1);
    else
        move_share(*move, is_scatter, move->row_bytes);
    return TF_OK;
}

tf_status tf_cpu_gather(tf_device *device, const tf_gather *move, tf_error *error)
{
    return move_rows(device, move, false);
}

tf_status tf_cpu_scatter(tf_device *device, const tf_gather *move, tf_error *error)
{
    return move_rows(device, move, true);
}

tf_status tf_cpu_invert(tf_device *device, const tf_inversion *work, tf_error *error)
{
    TF_FOR_EACH_ROW(device, tf_invert, work, work->count);
    return TF_OK;
}

tf_status tf_cpu_convert(tf_device *device, const tf_conversion *conversion, tf_error *error)
{
    const tf_conversion work = *conversion;
    uint32_t bad = UINT32_MAX;
#pragma omp parallel for firstprivate(work) reduction(min                                                    \
                                                      : bad) num_threads(tf_threads_for(device, work.count))
    for (uint32_t k = 0; k < work.count; k++)
        for (int column = 0; column < work.width; column++)
            if (!tf_convert_value(&work, k, column))
                bad = TF_MIN(bad, k);
    if (bad != UINT32_MAX)
        *work.first_bad = TF_MIN(*work.first_bad, bad);
    return TF_OK;
}
