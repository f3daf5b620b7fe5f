/* The vegetation's sums and means. */
#include "kernels/physics/bog_sums.h"

#include <string.h>

#include "kernels/cpu/internal.h"

tf_status tf_cpu_sum_cells(tf_device *device, const tf_bog_census *census, tf_error *error)
{
    const size_t cells = (size_t)census->grid.nx * census->grid.ny;
#pragma omp parallel for num_threads(tf_threads_for(device, cells))
    for (size_t part = 0; part < TF_BOG_PARTS; part++) {
        double sums[TF_BOG_SUMS] = {0};
        for (size_t cell = cells * part / TF_BOG_PARTS; cell < cells * (part + 1) / TF_BOG_PARTS; cell++)
            tf_add_to_bog_sums(sums, census, cell);
        memcpy(census->parts + part * TF_BOG_SUMS, sums, sizeof sums);
    }
    return TF_OK;
}

tf_status tf_cpu_coarsen(tf_device *device, const tf_coarsening *coarsening, tf_error *error)
{
    const size_t squares = (size_t)coarsening->width * coarsening->height;
    TF_FOR_EACH_ROW(tf_coarsen, device, coarsening, squares);
    return TF_OK;
}
