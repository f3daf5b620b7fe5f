/* Named, typed columns of any width, on the host or on a device. */
#ifndef TF_PARTICLES_COLUMNS_H
#define TF_PARTICLES_COLUMNS_H

#include <string.h>

#include "src/base/array.h"
#include "src/base/text.h"

typedef struct tf_column {
    tf_word name; /* as in checkpoints */
    tf_type type;
    size_t width;   /* values in a row; 0 stands for one value, which files hold as a list */
    void *pointer;  /* the address of its owner's typed pointer to the values; NULL: `data` leads to them */
    bool is_loaded; /* its first values are made on the host; otherwise a stage computes them */
    unsigned carried_types; /* a bit for each particle type that has this column, if it is a user's own */
    void *data;
    bool is_constant; /* and no kernel reads it */
    bool is_spare;    /* whenever the rows are permuted, its values are no longer needed */
    bool is_bundled;  /* set by the store: see tf_store.bundle */
} tf_column;

#define TF_SOFTENING_COLUMN "softening" /* of every body, in a run in which some have their own lengths */

/* A user's column has this before its name, which may be any that leaves room for that. */
#define TF_CARRIED "carried/"
enum { TF_MAX_CARRIED = 24, TF_MAX_CARRIED_NAME = sizeof(tf_word) - sizeof TF_CARRIED };

/* Starts as {0}. */
enum { TF_MAX_COLUMNS = 40 };
typedef struct tf_columns {
    size_t count;
    tf_column at[TF_MAX_COLUMNS];
} tf_columns;

static inline size_t tf_column_bytes(const tf_column *column) /* of one row */
{
    return tf_row_bytes(&(tf_array){column->type, .columns = column->width});
}

static inline tf_array tf_column_rows(const tf_column *column, tf_window rows)
{
    char *data = column->data;
    if (column->pointer)
        memcpy(&data, column->pointer, sizeof data);
    return (tf_array){column->type, rows.count, column->width,
                      .data = data ? data + rows.first * tf_column_bytes(column) : NULL};
}

static inline void tf_set_column_data(tf_column *column, void *data)
{
    memcpy(column->pointer ? column->pointer : &column->data, &data, sizeof data);
}

static inline void *tf_column_data(const tf_column *column)
{
    return tf_column_rows(column, (tf_window){0}).data;
}

/* NULL if there is none of that name. */
static inline const tf_column *tf_find_column(const tf_columns *columns, const char *name)
{
    for (const tf_column *column = columns->at; column < columns->at + columns->count; column++)
        if (strcmp(column->name.text, name) == 0)
            return column;
    return NULL;
}

static inline size_t tf_widest_row(const tf_columns *columns) /* in bytes */
{
    size_t bytes = 1;
    for (const tf_column *column = columns->at; column < columns->at + columns->count; column++)
        bytes = tf_column_bytes(column) > bytes ? tf_column_bytes(column) : bytes;
    return bytes;
}

#endif
