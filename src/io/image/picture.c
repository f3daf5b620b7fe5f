#include "src/io/image/picture.h"

#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/io/files.h"
#include "src/io/image/canvas.h"

enum { SHADES = 1024, LEAST_LABELLED_WIDTH = 200, LEAST_LABELLED_HEIGHT = 64 };

const tf_numbered tf_frame_names = {"frame_", ".png"};

static const tf_colour black = {0, 0, 0}, white = {255, 255, 255};

size_t tf_picture_bytes(size_t pixels)
{
    return 7 * pixels;
}

static void paint_field(tf_canvas *canvas, const tf_picture *picture)
{
    tf_colour palette[SHADES];
    for (int k = 0; k < SHADES; k++)
        palette[k] = tf_colour_of(k / (SHADES - 1.0));
    for (size_t y = 0; y < picture->height; y++)
        for (size_t x = 0; x < picture->width; x++) {
            const float shade = picture->shades[(picture->height - 1 - y) * picture->width + x];
            canvas->pixels[y * picture->width + x] =
                palette[shade > 0 ? (int)(fminf(shade, 1) * (SHADES - 1) + 0.5F) : 0];
        }
}

/* The largest of 1, 2 and 5 times a power of ten that is not above `most`. */
static double round_down(double most)
{
    const double power = pow(10, floor(log10(most)));
    return power * (most >= 5 * power ? 5 : most >= 2 * power ? 2 : 1);
}

static void paint_labels(tf_canvas *canvas, const tf_picture *picture)
{
    const int dot = (int)fmax(fmin(canvas->width / 360.0, canvas->height / 128.0), 1), margin = 6 * dot,
              line = (TF_LETTER_HEIGHT + 2) * dot;
    const int bar_top = canvas->height - margin - 2 * dot, right = canvas->width - margin;
    tf_paint_text(canvas, margin, margin, dot, picture->time.text);

    const double length = round_down(picture->pixel_size * canvas->width / 4);
    const int bar = (int)lround(length / picture->pixel_size);
    tf_word label;
    snprintf(label.text, sizeof label.text, "%g %s", length, picture->length_unit);
    tf_paint_text(canvas, margin, bar_top - line, dot, label.text);
    tf_paint_box(canvas, margin - 1, bar_top - 1, bar + 2, 2 * dot + 2, black);
    tf_paint_box(canvas, margin, bar_top, bar, 2 * dot, white);

    const int letters = (int)(strlen(picture->darkest.text) + strlen(picture->brightest.text));
    const int scale = (letters + 4) * TF_LETTER_WIDTH * dot;
    tf_paint_text(canvas, right - scale, bar_top - line, dot, picture->darkest.text);
    tf_paint_text(canvas, right - (int)strlen(picture->brightest.text) * TF_LETTER_WIDTH * dot,
                  bar_top - line, dot, picture->brightest.text);
    tf_paint_box(canvas, right - scale - 1, bar_top - 1, scale + 2, 3 * dot + 2, (tf_colour){128, 128, 128});
    for (int x = 0; x < scale; x++)
        tf_paint_box(canvas, right - scale + x, bar_top, 1, 3 * dot, tf_colour_of(x / (scale - 1.0)));
}

tf_status tf_write_picture(const char *path, const tf_picture *picture, tf_error *error)
{
    _Static_assert(sizeof(tf_colour) == 3, "pixels are packed as libpng takes them");
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = picture->width,
                       .height = picture->height,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
    tf_canvas canvas = {(int)picture->width, (int)picture->height,
                        malloc((size_t)picture->width * picture->height * sizeof(tf_colour))};
    char *encoded = malloc(bytes);
    tf_status status = canvas.pixels && encoded ? TF_OK : TF_OUT_OF_MEMORY(error);
    if (status == TF_OK) {
        paint_field(&canvas, picture);
        if (canvas.width >= LEAST_LABELLED_WIDTH && canvas.height >= LEAST_LABELLED_HEIGHT)
            paint_labels(&canvas, picture);
        status = png_image_write_to_memory(&image, encoded, &bytes, 0, canvas.pixels, 0, NULL)
                     ? tf_write_file(path, encoded, bytes, error)
                     : TF_FAIL(error, "cannot encode %s: %s", path, image.message);
    }
    free(canvas.pixels);
    free(encoded);
    return status;
}
