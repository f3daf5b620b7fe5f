/* What the files of the tables' reader share. */
#ifndef TF_IO_SNAPSHOTS_TEXT_H
#define TF_IO_SNAPSHOTS_TEXT_H

#include "src/base/decimal.h"
#include "src/io/lines.h"
#include "src/io/snapshots/ecsv.h"
#include "src/io/snapshots/formats.h"
#include "src/io/snapshots/text_header.h"

typedef struct tf_text_table {
    const tf_input *input;
    tf_particle_header *header;
    const tf_portion *into;
    tf_error *error;
    tf_lines lines;
    tf_cells cells;

    tf_titles titles;
    tf_ecsv ecsv;
    tf_text_columns columns; /* in use */
    double scale[TF_M + 1];  /* from each column's unit to that of its dimension */

    double softening_scale; /* likewise */

    size_t carried_cell[TF_MAX_CARRIED]; /* of each of the input's `carry` */
    bool has_row_names;                  /* a first cell that the header has no name for, as R writes them */

    /* A short line of numbers among the titles, which must give the count of the rows. */
    size_t short_line;
    double claimed;

    size_t first_line, width, filled; /* of the first row */
    char separator, mark;
    size_t mark_line;
    bool has_sure_decimal; /* one whose comma cannot group thousands */
} tf_text_table;

static inline bool tf_is_number(tf_cell_text cell, tf_decimal *decimal)
{
    return cell.length > 0 && tf_read_decimal(cell.text, cell.length, decimal) == cell.length;
}

/* Returns with `first_line` set if this is the first row. A damaged row must not pass for a title: once the
 * columns are known, any line that starts with a number, or has numbers where a row would, is a row. */
TF_STATUS tf_seek_first_row(tf_text_table *t, const char *line);

/* Decides one unit for each dimension, and the scales. */
TF_STATUS tf_decide_units(tf_text_table *t);

/* Splits `columns`, if that is given, or else the header. */
void tf_split_column_names(const tf_text_table *t, tf_cells *names);

/* Fails unless all numbers have the same decimal mark. */
TF_STATUS tf_note_decimal_mark(tf_text_table *t, tf_cell_text cell, tf_decimal decimal);

/* Finds the cells of the columns to carry, once the others are settled. */
TF_STATUS tf_find_carried(tf_text_table *t);

/* Checks those cells in the present row, and stores them in the first of `into` if that has any rows. */
TF_STATUS tf_read_carried(tf_text_table *t, int type, tf_particles into);

#endif
