/* Mass assignment and interpolation. */
#include "kernels/cpu/internal.h"
#include "kernels/physics/mesh/assignment.h"

/* A tile's values are 0 outside [low, high) along each axis. */
typedef struct tile {
    uint32_t number;
    int low[3], high[3];
    float values[TF_TILE_VALUES];
} tile;

static void empty_tile(const tf_assignment *work, tile *self)
{
    for (int i = self->low[0]; i < self->high[0]; i++)
        for (int j = self->low[1]; j < self->high[1]; j++)
            for (int k = self->low[2]; k < self->high[2]; k++)
                tf_empty_node(work, self->number, self->values, i, j, k);
    for (int a = 0; a < 3; a++) {
        self->low[a] = TF_TILE_NODES;
        self->high[a] = 0;
    }
}

static void add_body(const tf_assignment *work, tile *self, const tf_body *body)
{
    const tf_cloud cloud = tf_cloud_of(&work->mesh, body, work->shift);
    if (tf_tile_of(&cloud) != self->number)
        empty_tile(work, self);
    self->number = tf_tile_of(&cloud);
    float weights[3][TF_SPLINE_ORDER], *lowest = self->values + tf_place_of_cloud(&cloud);
    for (int a = 0; a < 3; a++) {
        tf_spline_weights(cloud.offset[a], weights[a]);
        self->low[a] = TF_MIN(self->low[a], cloud.cell[a] % TF_TILE_CELLS);
        self->high[a] = TF_MAX(self->high[a], cloud.cell[a] % TF_TILE_CELLS + TF_SPLINE_ORDER);
    }
    const float share = (float)(body->mass * work->per_mass);
    for (int i = 0; i < TF_SPLINE_ORDER; i++)
        for (int j = 0; j < TF_SPLINE_ORDER; j++)
            for (int k = 0; k < TF_SPLINE_ORDER; k++)
                lowest[tf_place_in_tile(i, j, k)] += share * weights[0][i] * weights[1][j] * weights[2][k];
}

tf_status TF_FOR_THIS_SIMD(tf_cpu_assign_mass)(tf_device *device, const tf_assignment *work, tf_error *error)
{
#pragma omp parallel num_threads(tf_threads_for(device, work->count))
    {
        tile own = {.number = UINT32_MAX};
#pragma omp for
        for (uint32_t first = 0; first < work->count; first += TF_ASSIGNED_RUN) {
            for (uint32_t k = first; k < TF_MIN(first + TF_ASSIGNED_RUN, work->count); k++)
                add_body(work, &own, &work->bodies[k]);
            empty_tile(work, &own);
        }
    }
    return TF_OK;
}

tf_status TF_FOR_THIS_SIMD(tf_cpu_interpolate)(tf_device *device, const tf_interpolation *work,
                                               tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, work->targets.count))
    for (size_t index = 0; index < work->targets.count; index++)
        tf_read_mesh(work, index);
    return TF_OK;
}
