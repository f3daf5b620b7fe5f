/* A mesh's transform by FFTW: plane by plane, and then along x. Threads share the plans and divide the loops,
 * and no plan is timed, so the bits repeat with any number of threads. */
#include <fftw3.h>

#include "kernels/cpu/internal.h"
#include "kernels/physics/mesh/mesh.h"

/* Each plane, and each piece of `cells` waves in it, is aligned as the first is. */
static void transform_planes(tf_device *device, const tf_transform *work, fftwf_plan plan)
{
    const uint32_t cells = work->mesh.cells;
#pragma omp parallel for num_threads(tf_threads_for(device, tf_mesh_values(cells)))
    for (uint32_t i = 0; i < cells; i++) {
        float *plane = tf_row_at(&work->mesh, i, 0);
        if (work->is_forward)
            fftwf_execute_dft_r2c(plan, plane, (fftwf_complex *)plane);
        else
            fftwf_execute_dft_c2r(plan, (fftwf_complex *)plane, plane);
    }
}

static void transform_across(tf_device *device, const tf_transform *work, fftwf_plan plan)
{
    const size_t cells = work->mesh.cells;
#pragma omp parallel for num_threads(tf_threads_for(device, tf_mesh_values(work->mesh.cells)))
    for (size_t piece = 0; piece <= cells / 2; piece++) {
        fftwf_complex *waves = (fftwf_complex *)work->mesh.values + piece * cells;
        fftwf_execute_dft(plan, waves, waves);
    }
}

tf_status tf_cpu_transform(tf_device *device, const tf_transform *work, tf_error *error)
{
    const int cells = (int)work->mesh.cells;
    const ptrdiff_t plane = (ptrdiff_t)cells * (cells / 2 + 1);
    float *values = work->mesh.values;
    fftwf_complex *waves = (fftwf_complex *)values;
    fftwf_plan planes = NULL, across = NULL;
#pragma omp critical(fftw) /* its planner serves one thread at a time */
    {
        planes = work->is_forward ? fftwf_plan_dft_r2c_2d(cells, cells, values, waves, FFTW_ESTIMATE)
                                  : fftwf_plan_dft_c2r_2d(cells, cells, waves, values, FFTW_ESTIMATE);
        across = fftwf_plan_guru64_dft(1, &(fftwf_iodim64){cells, plane, plane}, 1,
                                       &(fftwf_iodim64){cells, 1, 1}, waves, waves,
                                       work->is_forward ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
    }
    const bool is_planned = planes && across;
    if (is_planned && work->is_forward)
        transform_planes(device, work, planes);
    if (is_planned)
        transform_across(device, work, across);
    if (is_planned && !work->is_forward)
        transform_planes(device, work, planes);
#pragma omp critical(fftw)
    {
        fftwf_destroy_plan(planes);
        fftwf_destroy_plan(across);
    }
    return is_planned ? TF_OK : TF_FAIL(error, "FFTW has no plan for a mesh of %d^3 cells", cells);
}
