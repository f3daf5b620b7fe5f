/* The data of the vegetation model, and its sums and means, which are float64 whatever the grid. Metres,
 * grams and years. */
#ifndef TF_PHYSICS_VEGETATION_H
#define TF_PHYSICS_VEGETATION_H

#include "kernels/physics/portable.h"

enum { TF_BIOMASS, TF_HEAD, TF_NUTRIENT, TF_GRID_FIELDS };

/* The fields one after another, each in rows from the lowest y. It is periodic. */
typedef struct tf_grid {
    uint32_t nx, ny;
    bool is_float32;
    void *values;
} tf_grid;

/* The options of the grow stage. Kernels get them as an argument, so host and device cannot differ. */
typedef struct tf_vegetation_parameters {
    double precipitation, nutrient_input, slope, growth, uptake, recycling, plant_loss, plant_diffusion,
        transpiration, evaporation, conductivity, anisotropy, porosity, nutrient_loss, nutrient_diffusion,
        wilting_head, unstressed_head, cell_size;
} tf_vegetation_parameters;

/* The largest values of a state that its stable step depends on, as the bits of float32. Those rise with a
 * positive value, and put any NaN or negative one above infinity. The biomass and the rate count by their
 * absolute values. */
enum { TF_MOST_HEAD, TF_MOST_BIOMASS, TF_MOST_DILUTION, TF_MOST_NUTRIENT_RATE, TF_EXTREMES };

/* One forward Euler step. */
typedef struct tf_growth {
    tf_grid from;
    void *to;
    tf_vegetation_parameters vegetation;
    double dt;
    uint32_t *extremes; /* of `from`; are raised */
} tf_growth;

enum { TF_SUM_LOST_WATER = TF_GRID_FIELDS, TF_SUM_COVERED, TF_GRID_SUMS, TF_GRID_PARTS = 512 };

/* Sums each field, the water that leaves to the air, and the cells with more biomass than `threshold`. */
typedef struct tf_grid_sum {
    tf_grid grid;
    tf_vegetation_parameters vegetation;
    double threshold;
    double *parts; /* TF_GRID_SUMS for each of TF_GRID_PARTS, which the host adds in order */
} tf_grid_sum;

/* The means of one field over squares of so many cells a side, from the grid's first corner. */
typedef struct tf_coarsening {
    tf_grid grid;
    int field;
    uint32_t side, width, height;
    double *means;
} tf_coarsening;

TF_INLINE double tf_grid_value(const tf_grid *grid, int field, size_t cell)
{
    const size_t index = (size_t)field * grid->nx * grid->ny + cell;
    return grid->is_float32 ? ((const float *)grid->values)[index] : ((const double *)grid->values)[index];
}

/* The lost water must follow tf_grow_patch. */
TF_INLINE void tf_add_to_grid_sums(double sums[TF_GRID_SUMS], const tf_grid_sum *request, size_t cell)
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
