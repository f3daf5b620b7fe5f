/* The cells of a table's line, and what the names in its header mean. */
#ifndef TF_IO_COLUMNS_H
#define TF_IO_COLUMNS_H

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

/* A separator of ' ' stands for any run of spaces and tabs. Cells lose their blanks and quotation marks. */
void tf_split_line(const char *line, char separator, tf_cells *cells);

/* Likewise, except that after a space, a unit in brackets stays with its name. */
void tf_split_names(const char *line, char separator, tf_cells *cells);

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

typedef struct tf_columns {
    size_t count, filled;       /* of the names */
    int place[TF_MEANINGS];     /* -1 if no column has that meaning */
    int repeated;               /* a meaning that two have, or -1 */
    double in_cgs[TF_MEANINGS]; /* 0 if its name states no unit */
    tf_word unknown_unit[TF_DIMENSIONS];
} tf_columns;

/* Names without a meaning are passed over. */
void tf_name_columns(const tf_cells *names, tf_columns *columns);

/* The first of the six coordinates that no column has, or TF_M if all are there. */
tf_meaning tf_first_missing(const tf_columns *columns);

/* Takes the units from a row that holds one under every coordinate. Returns whether it is such a row. */
bool tf_take_units(const tf_cells *units, tf_columns *columns);

tf_dimension tf_dimension_of(tf_meaning meaning);

#endif
