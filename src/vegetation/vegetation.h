/* The vegetation model: its stages, and the state that they share. */
#ifndef TF_VEGETATION_VEGETATION_H
#define TF_VEGETATION_VEGETATION_H

#include "kernels/physics/vegetation.h"
#include "src/engine/outputs.h"
#include "src/io/hdf5/map.h"

enum { TF_FLOAT64_GRID, TF_FLOAT32_GRID };

/* The options of the grow stage. They lie with the model, since the other stages need them too. */
typedef struct tf_vegetation_options {
    tf_vegetation_parameters vegetation; /* its precipitation is unused */
    tf_time_table precipitation;
    int precision;
} tf_vegetation_options;

typedef struct tf_vegetation {
    int64_t nx, ny;
    tf_vegetation_options options;
    tf_grid grid;
    int64_t substeps; /* taken so far */
} tf_vegetation;

extern const tf_model tf_vegetation_model;
extern const tf_option tf_grow_options[];
extern const char *const tf_grid_precisions[];
extern const tf_map_field tf_grid_fields[TF_GRID_FIELDS + 1];

/* The value of a row of that table that holds one number. */
static inline double tf_vegetation_parameter(const tf_vegetation_parameters *vegetation,
                                             const tf_option *option)
{
    return *(const double *)((const char *)vegetation + option->offset);
}

/* The parameters at the present time. */
tf_vegetation_parameters tf_parameters_now(const tf_run *run);

static inline size_t tf_grid_cells(const tf_grid *grid)
{
    return (size_t)grid->nx * grid->ny;
}

static inline tf_type tf_grid_type(const tf_grid *grid)
{
    return grid->is_float32 ? TF_FLOAT32 : TF_FLOAT64;
}

/* The bytes of one field. */
static inline size_t tf_plane_bytes(const tf_grid *grid)
{
    return tf_grid_cells(grid) * tf_type_bytes(tf_grid_type(grid));
}

/* What the stages read and write, worded to fit "grow needs fields". */
#define TF_USE_FIELDS "fields"
#define TF_USE_GROWTH "up-to-date fields"

#endif
