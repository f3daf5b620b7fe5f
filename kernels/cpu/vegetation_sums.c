/* The vegetation's sums and means. */
#include "kernels/physics/vegetation.h"

#include <string.h>

#include "kernels/cpu/internal.h"

tf_status tf_cpu_sum_cells(tf_device *device, const tf_grid_sum *request, tf_error *error)
{
    const size_t cells = (size_t)request->grid.nx * request->grid.ny;
#pragma omp parallel for num_threads(tf_threads_for(device, cells))
    for (size_t part = 0; part < TF_GRID_PARTS; part++) {
        double sums[TF_GRID_SUMS] = {0};
        for (size_t cell = cells * part / TF_GRID_PARTS; cell < cells * (part + 1) / TF_GRID_PARTS; cell++)
            tf_add_to_grid_sums(sums, request, cell);
        memcpy(request->parts + part * TF_GRID_SUMS, sums, sizeof sums);
    }
    return TF_OK;
}

tf_status tf_cpu_coarsen(tf_device *device, const tf_coarsening *coarsening, tf_error *error)
{
    const size_t squares = (size_t)coarsening->width * coarsening->height;
    TF_FOR_EACH_ROW(device, tf_coarsen, coarsening, squares);
    return TF_OK;
}
