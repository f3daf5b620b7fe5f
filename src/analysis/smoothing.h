/* Turns counted pixels into a smooth picture: each is blurred until it rests on enough bodies. */
#ifndef TF_ANALYSIS_SMOOTHING_H
#define TF_ANALYSIS_SMOOTHING_H

#include "kernels/physics/analysis.h"

enum { TF_SMOOTHING_PLANES = 4 };

/* `planes` has room for so many pictures. The first becomes each pixel's share of the whole tally. */
void tf_smooth_pixels(const tf_pixel *pixels, size_t width, size_t height, double enough_bodies,
                      float *planes);

#endif
