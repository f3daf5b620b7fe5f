#include "src/gravity/periodic.h"

#include <stdlib.h>

#include "kernels/physics/gravity/direct.h"
#include "kernels/physics/mesh/poisson.h"

/* The window's transform falls to 1e-7 at beta / cutoff, where the waves end. */
static const double ewald_beta = 20, ewald_cutoff = 1.0 / 3;

/* A little more than the spline's support, over the softening length. */
static const double clear_of_support = 1.05 * TF_SPLINE_SUPPORT;

enum { MOST_PARTS = 128, BODIES_OF_PART = 512 };

double tf_usual_reach(double accuracy)
{
    return fmax(6 * pow(1e-3 / accuracy, 1.0 / TF_MESH_ERROR_POWER), 4.5);
}

tf_status tf_check_periodic_law(tf_gravity_law law, double softening, bool has_own_lengths, tf_error *error)
{
    const double longest = 0.25 * law.box / clear_of_support;
    if (has_own_lengths)
        return TF_REFUSE(error, "in a periodic box the bodies cannot each have their own softening length");
    if (law.shape == TF_PLUMMER_KERNEL && softening > 0)
        return TF_REFUSE(error, "in a periodic box the kernel must be spline, since Plummer's never ends");
    return softening <= longest
               ? TF_OK
               : TF_REFUSE(error, "a softening of %g is too long for a box of %g: the limit is %.3g",
                           softening, law.box, longest);
}

static uint32_t parts_for(uint32_t sources)
{
    return TF_MIN(sources / BODIES_OF_PART + 1, MOST_PARTS);
}

tf_status tf_periodic_declare(tf_periodic *periodic, uint32_t cells, double box, uint32_t sources, int ranks,
                              tf_arena *arena, tf_error *error)
{
    TF_DECLARE(arena, "Ewald's waves", TF_SCRATCH, periodic->waves,
               (size_t)parts_for(sources) * TF_EWALD_WAVES);
    periodic->host_waves = malloc(2 * sizeof *periodic->host_waves * TF_EWALD_WAVES);
    if (!periodic->host_waves)
        return TF_OUT_OF_MEMORY(error);
    if (cells == 0)
        return TF_OK;
    TF_DECLARE(arena, "Green's function", TF_SCRATCH, periodic->green, tf_squared_numbers(cells) + cells);
    return tf_density_declare(&periodic->density, cells, box, ranks, arena, error);
}

void tf_periodic_free(tf_periodic *periodic)
{
    free(periodic->host_waves);
    tf_density_free(&periodic->density);
}

tf_long_range tf_long_range_of(const tf_periodic *periodic, double G, double mass)
{
    const double box = periodic->density.mesh.box;
    return (tf_long_range){periodic->of_row, G * mass / box / box, G * mass / box};
}

/* chi = d(t P) / dt. The last sample would be at the cutoff, where it vanishes. */
static tf_window_shape shape_of(const tf_screening *screening)
{
    tf_window_shape window = {screening->cutoff};
    for (int i = 0; i < TF_WINDOW_SAMPLES; i++) {
        const double t = (double)i / TF_WINDOW_SAMPLES;
        double value = 0, slope = 0;
        for (int term = screening->degree; term >= 0; term--)
            tf_horner_step(screening, term, 1 - t * t, &value, &slope);
        window.samples[i] =
            (value - 2 * t * t * slope) / (i == 0 ? 2 * TF_WINDOW_SAMPLES : TF_WINDOW_SAMPLES);
        window.at_centre = i == 0 ? value / screening->cutoff : window.at_centre;
        window.short_volume += 2 * M_PI * pow(t * screening->cutoff, 2) * window.samples[i];
    }
    return window;
}

void tf_use_mesh_split(tf_gravity *gravity)
{
    const tf_periodic *periodic = &gravity->periodic;
    gravity->law.cutoff = fmax(periodic->reach * gravity->law.box / periodic->density.mesh.cells,
                               clear_of_support * periodic->largest_softening);
    gravity->screening = (tf_screening){gravity->law.cutoff, TF_WALK_DEGREE};
    for (int j = 0; j <= TF_WALK_DEGREE; j++)
        gravity->screening.terms[j] = tf_walk_term(j);
}

static bool are_targets_sources(const tf_gravity *gravity)
{
    return gravity->targets.bodies == gravity->sources.bodies;
}

tf_status tf_solve_mesh(tf_gravity *gravity, tf_error *error)
{
    tf_device *device = gravity->device;
    const tf_periodic *periodic = &gravity->periodic;
    const tf_mesh mesh = periodic->density.mesh;
    const tf_tree *sources = &gravity->source_tree->tree;
    tf_use_mesh_split(gravity);
    const tf_poisson poisson = {mesh, shape_of(&gravity->screening), periodic->green,
                                periodic->green + tf_squared_numbers(mesh.cells)};
    const tf_interpolation interpolation = {
        .mesh = mesh,
        .targets = tf_octree_targets(gravity->target_tree),
        .mean_potential = poisson.window.short_volume / (mesh.box * mesh.box),
        .own_potential =
            are_targets_sources(gravity) ? poisson.window.at_centre * mesh.box / sources->mass_unit : 0,
        .of_row = periodic->of_row};
    TF_TRY(tf_density_find(&periodic->density, device,
                           (tf_assignment){mesh, sources->bodies, sources->count, 1 / sources->mass_unit},
                           error));
    TF_TRY(device->kernels->solve_poisson(device, &poisson, error));
    TF_TRY(tf_density_invert(&periodic->density, device, error));
    return device->kernels->interpolate(device, &interpolation, error);
}

tf_status tf_add_mesh_forces(const tf_gravity *gravity, tf_partial_forces to, const tf_walk *walk,
                             tf_error *error)
{
    const tf_mesh_addition work = {
        to, tf_long_range_of(&gravity->periodic, gravity->law.G, gravity->source_tree->tree.mass_unit),
        walk ? walk->estimates : NULL, walk ? walk->scales : NULL, gravity->law.least_acceleration};
    return gravity->device->kernels->add_mesh_forces(gravity->device, &work, error);
}

/* The terms of chi are (2 j + 1) P_j - (2 j + 2) P_(j + 1). */
void tf_use_ewald_split(tf_gravity *gravity)
{
    tf_screening *screening = &gravity->screening;
    double series[TF_EWALD_DEGREE + 1] = {1}, later = 0;
    *screening = (tf_screening){ewald_cutoff * gravity->law.box, TF_EWALD_DEGREE};
    for (int j = 1; j <= TF_EWALD_DEGREE; j++)
        series[j] = series[j - 1] * ewald_beta * ewald_beta / (4.0 * j * j);
    for (int j = TF_EWALD_DEGREE; j >= 0; j--)
        later = screening->terms[j] = (series[j] + (2 * j + 2) * later) / (2 * j + 1);
    for (int j = 0; j <= TF_EWALD_DEGREE; j++)
        screening->terms[j] /= later;
}

/* Into the first half of the host's waves, in order of part and of rank. */
static tf_status sum_waves(const tf_gravity *gravity, tf_error *error)
{
    tf_device *device = gravity->device;
    const tf_wave_sum work = {gravity->sources.bodies, gravity->sources.count,
                              parts_for(gravity->sources.count), gravity->law.per_box,
                              gravity->periodic.waves};
    tf_complex *sums = gravity->periodic.host_waves, *more = sums + TF_EWALD_WAVES;
    TF_TRY(device->kernels->sum_waves(device, &work, error));
    memset(sums, 0, TF_EWALD_WAVES * sizeof *sums);
    for (size_t part = 0; part < work.parts; part++) {
        TF_TRY(tf_download(device, more, work.sums + part * TF_EWALD_WAVES, TF_EWALD_WAVES * sizeof *more,
                           error));
        for (int wave = 0; wave < TF_EWALD_WAVES; wave++)
            sums[wave] =
                (tf_complex){sums[wave].real + more[wave].real, sums[wave].imaginary + more[wave].imaginary};
    }
    return tf_comm_sum_reals(device->comm, (double *)sums, 2 * (size_t)TF_EWALD_WAVES, error);
}

/* Wave 0 takes the short range's mean out of the potential. One with z above 0 stands for its conjugate too.
 */
tf_status tf_add_ewald_waves(const tf_gravity *gravity, tf_partial_forces to, tf_error *error)
{
    const tf_gravity_law *law = &gravity->law;
    const tf_window_shape window = shape_of(&gravity->screening);
    tf_complex *waves = gravity->periodic.host_waves;
    TF_TRY(sum_waves(gravity, error));
    for (int wave = 0; wave < TF_EWALD_WAVES; wave++) {
        const int line = wave / TF_EWALD_LINE, x = line / TF_EWALD_SIDE - TF_EWALD_NUMBER,
                  y = line % TF_EWALD_SIDE - TF_EWALD_NUMBER, z = wave % TF_EWALD_LINE;
        const double square = x * x + y * y + z * z, k = 2 * M_PI * sqrt(square) * law->per_box;
        const double green = square > 0
                                 ? (z > 0 ? -2 : -1) * tf_window_transform(&window, k) / (M_PI * square)
                                 : window.short_volume * law->per_box * law->per_box;
        waves[wave] = tf_times_complex(waves[wave], (tf_complex){law->G * law->per_box * green});
    }
    const tf_wave_addition work = {to, gravity->periodic.waves, law->per_box,
                                   are_targets_sources(gravity) ? law->G * window.at_centre : 0};
    TF_TRY(tf_upload(gravity->device, gravity->periodic.waves, waves, TF_EWALD_WAVES * sizeof *waves, error));
    return gravity->device->kernels->add_waves(gravity->device, &work, error);
}
