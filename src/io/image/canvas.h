/* An RGB image to paint on: a perceptual colour scale, boxes and small text. */
#ifndef TF_IO_IMAGE_CANVAS_H
#define TF_IO_IMAGE_CANVAS_H

#include <stdint.h>

typedef struct tf_colour {
    uint8_t red, green, blue;
} tf_colour;

/* Its first row is the top one. Whatever falls outside it is left out. */
typedef struct tf_canvas {
    int width, height;
    tf_colour *pixels;
} tf_canvas;

/* From black through violet and orange to pale yellow. Lightness rises evenly with the shade, 0 to 1. */
tf_colour tf_colour_of(double shade);

void tf_paint_box(tf_canvas *canvas, int left, int top, int width, int height, tf_colour colour);

/* A letter takes this many dots, with its gap. "^2" is one letter, a raised 2. */
enum { TF_LETTER_WIDTH = 6, TF_LETTER_HEIGHT = 9 };

/* White with a black edge, so that it shows on any ground. A dot is `dot` pixels wide. */
void tf_paint_text(tf_canvas *canvas, int left, int top, int dot, const char *text);

#endif
