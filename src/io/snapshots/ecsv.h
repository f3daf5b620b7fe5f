/* The list of columns in the header of an ECSV file, which is YAML behind comment signs. */
#ifndef TF_IO_SNAPSHOTS_ECSV_H
#define TF_IO_SNAPSHOTS_ECSV_H

#include "src/io/snapshots/text_columns.h"

/* Starts as {0}. */
typedef struct tf_ecsv {
    bool is_declared; /* by its first line */
    bool is_in_list, has_list_ended;
    size_t first_line;
    tf_text list;
} tf_ecsv;

/* Takes each comment line above the first row, and returns whether it belongs to an ECSV header. */
bool tf_ecsv_take_line(tf_ecsv *ecsv, const char *line, size_t number);

/* Gives units to the columns that have none: by position if all `cells` are listed, and otherwise by name. In
 * the first case it also gives them their types. */
TF_STATUS tf_ecsv_lend_units(const tf_ecsv *ecsv, size_t cells, tf_text_columns *columns, tf_error *error);

#endif
