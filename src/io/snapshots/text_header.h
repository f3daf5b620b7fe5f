/* What the lines above a table's first row say of its columns. */
#ifndef TF_IO_SNAPSHOTS_TEXT_HEADER_H
#define TF_IO_SNAPSHOTS_TEXT_HEADER_H

#include "src/io/snapshots/text_columns.h"

/* Starts as {0}. */
typedef struct tf_titles {
    size_t header_line; /* the last that names the six coordinates; 0 if there is none */
    tf_text_columns named;
    bool has_tabs; /* the header also makes sense if tabs alone divide it, as ... */
    tf_text_columns tabbed;
    char bracketed[1024]; /* the last line with units in brackets, whatever its names */
    char unit_row[1024];  /* the last row of units that no header came before */
    char header[1 << 14]; /* its names, divided by ... */
    char separator;
} tf_titles;

/* Returns whether the line is a header, or a row of units. */
bool tf_read_title(tf_titles *titles, const char *line, size_t number);

/* Gives the columns in use whatever units the titles state for their places. */
void tf_lend_units(const tf_titles *titles, size_t cells, tf_text_columns *columns);

/* The name that the header gives a column. It is empty if there is none. */
tf_cell_text tf_title_of(const tf_titles *titles, size_t index);

#endif
