/* A field of numbers as a PNG file, with its time, a scale bar and a colour bar. */
#ifndef TF_IO_IMAGE_PICTURE_H
#define TF_IO_IMAGE_PICTURE_H

#include <stdint.h>

#include "src/io/numbered.h"

extern const tf_numbered tf_frame_names;

typedef struct tf_picture {
    uint32_t width, height;
    const float *shades; /* from 0 to 1, and clipped to that; the first row is the lowest */

    /* Labels may hold digits, signs and the letters of units. A picture too small for them goes without. */
    tf_word time, darkest, brightest;
    double pixel_size; /* in ... */
    const char *length_unit;
} tf_picture;

TF_STATUS tf_write_picture(const char *path, const tf_picture *picture, tf_error *error);

/* The most host memory that this takes. */
size_t tf_picture_bytes(size_t pixels);

#endif
