#include "src/vegetation/spectrum.h"

#include <fftw3.h>
#include <math.h>

/* The plan is not timed, and does not depend on where the values lie, so the bits repeat. */
static void transform(double complex *values, size_t width, size_t height)
{
#pragma omp critical(fftw) /* its planner serves one thread at a time */
    {
        fftw_plan plan = fftw_plan_dft_2d((int)height, (int)width, values, values, FFTW_FORWARD,
                                          FFTW_ESTIMATE | FFTW_UNALIGNED);
        fftw_execute(plan);
        fftw_destroy_plan(plan);
    }
}

static double taper(size_t index, size_t length, bool is_whole)
{
    return is_whole ? 1 : 0.5 - 0.5 * cos(2 * M_PI * (double)index / (double)length);
}

static double frequency(size_t wave, size_t length)
{
    return (double)(2 * wave < length ? wave : length - wave) / (double)length;
}

double tf_mean_wavelength(const tf_excerpt *excerpt)
{
    const size_t width = excerpt->width, height = excerpt->height, count = width * height;
    double mean = 0, power = 0, moment = 0;
    for (size_t k = 0; k < count; k++)
        mean += (excerpt->values[k] - excerpt->values[0]) / (double)count;
    mean += excerpt->values[0];
    for (size_t k = 0; k < count; k++)
        excerpt->spectrum[k] = (excerpt->values[k] - mean) * taper(k % width, width, excerpt->is_whole[0]) *
                               taper(k / width, height, excerpt->is_whole[1]);
    transform(excerpt->spectrum, width, height);
    for (size_t k = 1; k < count; k++) {
        const double own = creal(excerpt->spectrum[k] * conj(excerpt->spectrum[k]));
        power += own;
        moment += own * hypot(frequency(k % width, width), frequency(k / width, height));
    }
    return sqrt(power) > 1e-12 * fabs(mean) * (double)count ? power / moment : 0;
}
