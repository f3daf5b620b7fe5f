#include "src/ics/lpt.h"

#include <stdlib.h>

#include "src/base/host.h"
#include "src/mesh/density.h"

void tf_lattice_declare(tf_lattice *lattice, uint32_t side, double box, tf_arena *arena)
{
    tf_mesh *const meshes[] = {&lattice->contrast, &lattice->source, &lattice->work[0], &lattice->work[1]};
    for (size_t k = 0; k < TF_COUNT(meshes); k++) {
        *meshes[k] = (tf_mesh){side, box};
        TF_DECLARE(arena, "lattice", TF_SCRATCH, meshes[k]->values, tf_mesh_values(side));
    }
    TF_DECLARE(arena, "amplitudes", TF_SCRATCH, lattice->amplitudes, tf_squared_numbers(side));
    TF_DECLARE_BYTES(arena, "lattice workspace", TF_SCRATCH, lattice->workspace, tf_transform_bytes(side));
}

tf_status tf_draw_contrast(const tf_lattice *lattice, tf_device *device, const tf_linear_power *power,
                           tf_wave_draw draw, tf_error *error)
{
    const size_t count = tf_squared_numbers(lattice->contrast.cells);
    const double box = lattice->contrast.box;
    float *amplitudes = calloc(count, sizeof *amplitudes);
    if (!amplitudes)
        return TF_OUT_OF_MEMORY(error);
    for (size_t square = 1; square < count; square++)
        amplitudes[square] =
            (float)sqrt(tf_linear_power_at(power, 2 * M_PI * sqrt((double)square) / box) / pow(box, 3));
    const tf_status status =
        tf_upload(device, lattice->amplitudes, amplitudes, count * sizeof *amplitudes, error);
    free(amplitudes);
    TF_TRY(status);
    draw.mesh = lattice->contrast;
    draw.amplitudes = lattice->amplitudes;
    return device->kernels->draw_waves(device, &draw, error);
}

/* Leaves the derivative at the nodes. */
static tf_status derive(const tf_lattice *lattice, tf_device *device, tf_derivative derivative,
                        tf_error *error)
{
    derivative.fields[0] = lattice->contrast;
    derivative.fields[1] = lattice->source;
    TF_TRY(device->kernels->differentiate(device, &derivative, error));
    return tf_transform_mesh(device, derivative.result, false, lattice->workspace, error);
}

/* Its transform lacks the division by the number of nodes. */
static tf_status find_source(const tf_lattice *lattice, tf_device *device, tf_error *error)
{
    const tf_mesh source = lattice->source, *work = lattice->work;
    TF_TRY(tf_fill(device, source.values, 0, tf_mesh_values(source.cells) * sizeof *source.values, error));
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3;
        TF_TRY(derive(lattice, device, (tf_derivative){work[0], .weights = {1}, .axes = {i, i}}, error));
        TF_TRY(derive(lattice, device, (tf_derivative){work[1], .weights = {1}, .axes = {j, j}}, error));
        TF_TRY(
            device->kernels->add_product(device, &(tf_mesh_product){source, {work[0], work[1]}, 1}, error));
        TF_TRY(derive(lattice, device, (tf_derivative){work[0], .weights = {1}, .axes = {i, j}}, error));
        TF_TRY(
            device->kernels->add_product(device, &(tf_mesh_product){source, {work[0], work[0]}, -1}, error));
    }
    return tf_transform_mesh(device, source, true, lattice->workspace, error);
}

static void take_component(tf_mesh on_host, int axis, bool is_velocity, tf_portion sites)
{
    const uint32_t side = on_host.cells;
#pragma omp parallel for if (sites.rows.count > TF_FEW_ROWS)
    for (size_t row = 0; row < sites.rows.count; row++) {
        const size_t site = sites.first + row;
        const uint32_t node[3] = {(uint32_t)(site / side / side), (uint32_t)(site / side % side),
                                  (uint32_t)(site % side)};
        const double value = tf_row_at(&on_host, node[0], node[1])[node[2]];
        if (is_velocity)
            sites.rows.velocities[3 * row + axis] = value;
        else
            sites.rows.bodies[row].position[axis] = (node[axis] + 0.5) * on_host.box / side + value;
    }
}

static tf_status displace(const tf_lattice *lattice, tf_device *device, const double weights[2][2],
                          tf_mesh on_host, tf_portion sites, tf_error *error)
{
    TF_TRY(find_source(lattice, device, error));
    for (int component = 0; component < 6; component++) {
        const double *own = weights[component / 3];
        const tf_derivative slope = {lattice->work[0], .weights = {own[0], own[1]},
                                     .axes = {component % 3, -1}};
        TF_TRY(derive(lattice, device, slope, error));
        TF_TRY(tf_download(device, on_host.values, slope.result.values,
                           tf_mesh_values(on_host.cells) * sizeof(float), error));
        take_component(on_host, component % 3, component >= 3, sites);
    }
    return TF_OK;
}

tf_status tf_displace_lattice(const tf_lattice *lattice, tf_device *device, const tf_cosmology *cosmology,
                              double a, tf_portion sites, tf_error *error)
{
    const tf_growth_factors growth = tf_growth_at(cosmology, a);
    const double second = growth.D2 / pow(lattice->source.cells, 3),
                 speed = sqrt(a) * tf_hubble_rate(cosmology, a),
                 weights[2][2] = {{-growth.D, second},
                                  {-growth.D * growth.f * speed, second * growth.f2 * speed}};
    tf_mesh on_host = lattice->source;
    on_host.values = tf_allocate_pages(tf_mesh_values(on_host.cells) * sizeof *on_host.values);
    const tf_status status =
        on_host.values ? displace(lattice, device, weights, on_host, sites, error) : TF_OUT_OF_MEMORY(error);
    free(on_host.values);
    return status;
}
