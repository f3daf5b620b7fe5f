/* The cells of a table's line, and what the names in its header mean. */
#ifndef TF_IO_SNAPSHOTS_TEXT_COLUMNS_H
#define TF_IO_SNAPSHOTS_TEXT_COLUMNS_H

#include <stdint.h>

#include "src/base/array.h"
#include "src/base/text.h"
#include "src/base/units.h"

enum { TF_MAX_CELLS = 256 };

typedef struct tf_cell_text {
    const char *text;
    size_t length;
} tf_cell_text;

typedef struct tf_cells {
    size_t count;  /* TF_MAX_CELLS if there are that many or more */
    size_t filled; /* without the empty ones at the end */
    tf_cell_text cells[TF_MAX_CELLS];
} tf_cells;

/* A separator of ' ' stands for any run of spaces and tabs. Cells lose their blanks and quotation marks. A
 * bar at the start of a line is a border. */
void tf_split_line(const char *line, char separator, tf_cells *cells);

/* Likewise, except that after a space, a unit in brackets stays with its name. */
void tf_split_names(const char *line, char separator, tf_cells *cells);

/* Likewise, except that spaces do not divide "[km s^-1]" or "m * s**-1". */
void tf_split_units(const char *line, char separator, tf_cells *cells);

typedef enum tf_meaning {
    TF_X,
    TF_Y,
    TF_Z,
    TF_VX,
    TF_VY,
    TF_VZ,
    TF_M,
    TF_ID,
    TF_KIND,
    TF_MEANINGS
} tf_meaning;
extern const char *const tf_meaning_names[TF_MEANINGS];

/* TF_MEANINGS if it has none. */
tf_meaning tf_meaning_of(tf_cell_text name);

/* A column's unit as written, which may be empty, and its size, which is 0 if it cannot be read. */
typedef struct tf_column_unit {
    tf_word text;
    double in_cgs;
} tf_column_unit;

typedef struct tf_units_found {
    tf_column_unit of[TF_M + 1];
    double as_length[TF_MAX_CELLS]; /* in cm, of any cell whose unit is a length; otherwise 0 */
} tf_units_found;

tf_dimension tf_dimension_of(tf_meaning meaning);
tf_column_unit tf_read_column_unit(tf_meaning meaning, tf_cell_text unit);
void tf_note_unit(tf_units_found *units, tf_meaning meaning, tf_cell_text unit);

/* Fills the columns of which nothing is known yet. */
void tf_add_units(tf_units_found *units, const tf_units_found *more);

typedef struct tf_text_columns {
    size_t count, filled;   /* of the names */
    int index[TF_MEANINGS]; /* -1 if no column has that meaning */
    int repeated;           /* a meaning that two have, or -1 */
    tf_units_found units;
    uint8_t declared[TF_MAX_CELLS]; /* 1 + the tf_type that an ECSV header gives each, or 0 */
} tf_text_columns;

bool tf_have_same_order(const tf_text_columns *a,
                        const tf_text_columns *b); /* for the coordinates and the mass */

/* Names without a meaning are passed over. */
void tf_name_columns(const tf_cells *names, tf_text_columns *columns);

/* The first of the six coordinates that no column has, or TF_M if all are there. */
tf_meaning tf_first_missing(const tf_text_columns *columns);

/* Whether three cells or more are units of length or velocity. */
bool tf_look_like_units(const tf_cells *cells);

/* Takes the units from a row of them, and returns whether it is one. */
bool tf_take_units(const tf_cells *units, tf_text_columns *columns);

#endif
