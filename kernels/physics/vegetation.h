/* The data of the vegetation model, and the operations that a back end gives it. Metres, grams and years. */
#ifndef TF_PHYSICS_VEGETATION_H
#define TF_PHYSICS_VEGETATION_H

#include "kernels/physics/portable.h"
#include "src/base/device.h"

enum { TF_BIOMASS, TF_HEAD, TF_NUTRIENT, TF_VEGETATION_FIELDS };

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
 * positive value, and put any NaN or negative one above infinity. */
enum { TF_MOST_HEAD, TF_MOST_BIOMASS, TF_MOST_DILUTION, TF_MOST_NUTRIENT_RATE, TF_EXTREMES };

/* One forward Euler step. */
typedef struct tf_growth {
    tf_grid from;
    void *to;
    tf_vegetation_parameters vegetation;
    double dt;
    uint32_t *extremes; /* of `from`; are raised */
} tf_growth;

enum {
    TF_SUM_LOST_WATER = TF_VEGETATION_FIELDS,
    TF_SUM_COVERED,
    TF_VEGETATION_SUMS,
    TF_VEGETATION_PARTS = 512
};

/* Sums each field, the water that leaves to the air, and the cells with more biomass than `threshold`. */
typedef struct tf_vegetation_sum {
    tf_grid grid;
    tf_vegetation_parameters vegetation;
    double threshold;
    double *parts; /* TF_VEGETATION_SUMS for each of TF_VEGETATION_PARTS, which the host adds in order */
} tf_vegetation_sum;

/* The means of one field over squares of so many cells a side, from the grid's first corner. */
typedef struct tf_coarsening {
    tf_grid grid;
    int field;
    uint32_t side, width, height;
    double *means;
} tf_coarsening;

typedef tf_status tf_growth_kernel(tf_device *device, const tf_growth *growth, tf_error *error);
typedef tf_status tf_vegetation_census_kernel(tf_device *device, const tf_vegetation_sum *request,
                                              tf_error *error);
typedef tf_status tf_coarsening_kernel(tf_device *device, const tf_coarsening *coarsening, tf_error *error);

typedef struct tf_vegetation_kernels {
    tf_growth_kernel *grow32, *grow64;
    tf_vegetation_census_kernel *sum_cells;
    tf_coarsening_kernel *coarsen;
} tf_vegetation_kernels;

#endif
