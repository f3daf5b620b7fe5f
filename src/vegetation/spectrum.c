#include "src/vegetation/spectrum.h"

#include <math.h>

/* Cooley and Tukey's, for any length. `roots` holds the powers of the whole transform's root of unity, of
 * which every `leap`-th is this one's. */
static void transform(const double complex *from, size_t stride, double complex *to, size_t length,
                      const double complex *roots, size_t leap)
{
    if (length == 1) {
        *to = *from;
        return;
    }
    size_t factor = 2;
    while (length % factor != 0)
        factor++;
    const size_t part = length / factor;
    for (size_t p = 0; p < factor; p++)
        transform(from + p * stride, stride * factor, to + p * part, part, roots, leap * factor);
    for (size_t k = 0; k < part; k++) {
        double complex parts[factor];
        for (size_t p = 0; p < factor; p++)
            parts[p] = to[k + p * part];
        for (size_t wave = k; wave < length; wave += part) {
            to[wave] = parts[0];
            for (size_t p = 1, power = wave; p < factor;
                 p++, power += power + wave < length ? wave : wave - length)
                to[wave] += parts[p] * roots[power * leap];
        }
    }
}

static void transform_lines(double complex *values, size_t lines, size_t line_stride, size_t length,
                            size_t stride)
{
    double complex roots[TF_LONGEST_TRANSFORM];
    for (size_t k = 0; k < length; k++)
        roots[k] = cexp(-2 * M_PI * I * (double)k / (double)length);
#pragma omp parallel for if (lines * length > 1 << 16)
    for (size_t line = 0; line < lines; line++) {
        double complex result[TF_LONGEST_TRANSFORM];
        transform(values + line * line_stride, stride, result, length, roots, 1);
        for (size_t k = 0; k < length; k++)
            values[line * line_stride + k * stride] = result[k];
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
    transform_lines(excerpt->spectrum, height, width, width, 1);
    transform_lines(excerpt->spectrum, width, 1, height, width);
    for (size_t k = 1; k < count; k++) {
        const double own = creal(excerpt->spectrum[k] * conj(excerpt->spectrum[k]));
        power += own;
        moment += own * hypot(frequency(k % width, width), frequency(k / width, height));
    }
    return sqrt(power) > 1e-12 * fabs(mean) * (double)count ? power / moment : 0;
}
