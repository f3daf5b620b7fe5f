/* The typical wavelength of a pattern. */
#ifndef TF_VEGETATION_SPECTRUM_H
#define TF_VEGETATION_SPECTRUM_H

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>

enum { TF_LONGEST_TRANSFORM = 512 };

/* A part of a field. Along an axis that it does not span, it is not periodic, and gets a Hann taper. */
typedef struct tf_excerpt {
    size_t width, height; /* at most TF_LONGEST_TRANSFORM */
    bool is_whole[2];
    const double *values;
    double complex *spectrum; /* room for as many */
} tf_excerpt;

/* In cells: 1 over the power-weighted mean spatial frequency. 0 if the field is flat but for round-off. */
double tf_mean_wavelength(const tf_excerpt *excerpt);

#endif
