#include "src/io/image/canvas.h"

#include <math.h>
#include <stddef.h>

static uint8_t to_srgb(double linear)
{
    const double clipped = fmin(fmax(linear, 0), 1);
    return (uint8_t)lround(255 *
                           (clipped < 0.0031308 ? 12.92 * clipped : 1.055 * pow(clipped, 1 / 2.4) - 0.055));
}

/* A path through Ottosson's Oklab space, whose chroma keeps it within sRGB. Displays show no detail near
 * black, so the first tenth rises faster. */
tf_colour tf_colour_of(double shade)
{
    const double lightness = 0.12 * fmin(10 * shade, 1) + 0.86 * shade,
                 hue = (265 + 205 * pow(shade, 1.25)) * M_PI / 180;
    const double chroma = 0.17 * sin(M_PI * 0.92 * shade) + 0.02 * fmin(10 * shade, 1) * (1 - shade);
    const double a = chroma * cos(hue), b = chroma * sin(hue);
    const double l = pow(lightness + 0.3963378 * a + 0.2158038 * b, 3),
                 m = pow(lightness - 0.1055613 * a - 0.0638542 * b, 3),
                 s = pow(lightness - 0.0894842 * a - 1.2914855 * b, 3);
    return (tf_colour){to_srgb(4.0767417 * l - 3.3077116 * m + 0.2309699 * s),
                       to_srgb(-1.2684380 * l + 2.6097574 * m - 0.3413194 * s),
                       to_srgb(-0.0041961 * l - 0.7034186 * m + 1.7076147 * s)};
}

void tf_paint_box(tf_canvas *canvas, int left, int top, int width, int height, tf_colour colour)
{
    for (int y = top > 0 ? top : 0; y < top + height && y < canvas->height; y++)
        for (int x = left > 0 ? left : 0; x < left + width && x < canvas->width; x++)
            canvas->pixels[(size_t)y * (size_t)canvas->width + (size_t)x] = colour;
}

/* Row by row from the top, each followed by its gap. */
static const char *const glyphs[128] = {
    ['0'] = ".###. #...# #..## #.#.# ##..# #...# .###.",
    ['1'] = "..#.. .##.. ..#.. ..#.. ..#.. ..#.. .###.",
    ['2'] = ".###. #...# ....# ...#. ..#.. .#... #####",
    ['3'] = "####. ....# ....# .###. ....# ....# ####.",
    ['4'] = "#..#. #..#. #..#. ##### ...#. ...#. ...#.",
    ['5'] = "##### #.... ####. ....# ....# #...# .###.",
    ['6'] = ".###. #.... #.... ####. #...# #...# .###.",
    ['7'] = "##### ....# ...#. ...#. ..#.. ..#.. ..#..",
    ['8'] = ".###. #...# #...# .###. #...# #...# .###.",
    ['9'] = ".###. #...# #...# .#### ....# ....# .###.",
    ['.'] = "..... ..... ..... ..... ..... .##.. .##..",
    ['-'] = "..... ..... ..... .###. ..... ..... .....",
    ['+'] = "..... ..#.. ..#.. ##### ..#.. ..#.. .....",
    ['='] = "..... ..... ##### ..... ##### ..... .....",
    ['/'] = "....# ...#. ...#. ..#.. .#... .#... #....",
    ['^'] = "##... ..#.. .#... ###.. ..... ..... .....",
    ['G'] = ".###. #...# #.... #..## #...# #...# .###.",
    ['M'] = "#...# ##.## #.#.# #.#.# #...# #...# #...#",
    ['a'] = "..... ..... .###. ....# .#### #...# .####",
    ['c'] = "..... ..... .#### #.... #.... #.... .####",
    ['d'] = "....# ....# .#### #...# #...# #...# .####",
    ['e'] = "..... ..... .###. #...# ##### #.... .####",
    ['g'] = "..... ..... .#### #...# #...# #...# .#### ....# .###.",
    ['h'] = "#.... #.... ####. #...# #...# #...# #...#",
    ['k'] = "#.... #.... #..#. #.#.. ##... #.#.. #..#.",
    ['m'] = "..... ..... ##.#. #.#.# #.#.# #.#.# #.#.#",
    ['n'] = "..... ..... ####. #...# #...# #...# #...#",
    ['p'] = "..... ..... ####. #...# #...# #...# ####. #.... #....",
    ['r'] = "..... ..... #.### ##... #.... #.... #....",
    ['s'] = "..... ..... .#### #.... .###. ....# ####.",
    ['t'] = ".#... .#... ####. .#... .#... .#... ..###",
    ['u'] = "..... ..... #...# #...# #...# #...# .####",
    ['y'] = "..... ..... #...# #...# #...# #...# .#### ....# .###.",
    ['z'] = "..... ..... ##### ...#. ..#.. .#... #####",
};

static void paint_dots(tf_canvas *canvas, int left, int top, int dot, const char *text, int edge,
                       tf_colour colour)
{
    for (; *text; text += text[0] == '^' && text[1] ? 2 : 1, left += TF_LETTER_WIDTH * dot) {
        const char *glyph = glyphs[*text & 127];
        for (int k = 0; glyph && glyph[k]; k++)
            if (glyph[k] == '#')
                tf_paint_box(canvas, left + k % TF_LETTER_WIDTH * dot - edge,
                             top + k / TF_LETTER_WIDTH * dot - edge, dot + 2 * edge, dot + 2 * edge, colour);
    }
}

void tf_paint_text(tf_canvas *canvas, int left, int top, int dot, const char *text)
{
    paint_dots(canvas, left, top, dot, text, 1, (tf_colour){0, 0, 0});
    paint_dots(canvas, left, top, dot, text, 0, (tf_colour){255, 255, 255});
}
