/* One cell's part in the vegetation model's sums and means, which are float64 whatever the grid. */
#ifndef TF_PHYSICS_VEGETATION_SUMS_H
#define TF_PHYSICS_VEGETATION_SUMS_H

#include "kernels/physics/vegetation.h"

TF_INLINE double tf_grid_value(const tf_grid *grid, int field, size_t cell)
{
    const size_t index = (size_t)field * grid->nx * grid->ny + cell;
    return grid->is_float32 ? ((const float *)grid->values)[index] : ((const double *)grid->values)[index];
}

TF_INLINE void tf_add_to_vegetation_sums(double sums[TF_VEGETATION_SUMS], const tf_vegetation_sum *request,
                                         size_t cell)
{
    const tf_vegetation_parameters *p = &request->vegetation;
    const double biomass = tf_grid_value(&request->grid, TF_BIOMASS, cell),
                 head = tf_grid_value(&request->grid, TF_HEAD, cell);
    const double rise = (head - p->wilting_head) / (p->unstressed_head - p->wilting_head);
    sums[TF_BIOMASS] += biomass;
    sums[TF_HEAD] += head;
    sums[TF_NUTRIENT] += tf_grid_value(&request->grid, TF_NUTRIENT, cell);
    sums[TF_SUM_LOST_WATER] += (p->transpiration * biomass + p->evaporation) * TF_MIN(TF_MAX(rise, 0), 1);
    sums[TF_SUM_COVERED] += biomass > request->threshold ? 1 : 0;
}

/* A square at the far edge goes on round the grid. */
TF_INLINE void tf_coarsen(const tf_coarsening *coarsening, size_t square)
{
    const tf_grid *grid = &coarsening->grid;
    const size_t side = coarsening->side, left = square % coarsening->width * side,
                 bottom = square / coarsening->width * side;
    double sum = 0;
    for (size_t y = bottom; y < bottom + side; y++)
        for (size_t x = left; x < left + side; x++)
            sum += tf_grid_value(grid, coarsening->field, y % grid->ny * grid->nx + x % grid->nx);
    coarsening->means[square] = sum / (double)(side * side);
}

#endif
