/* The modifiers of a section, and quantities that change with time. */
#include <string.h>

#include "src/io/agama/reader.h"
#include "src/potentials/splines.h"

/* Those of a natural cubic spline, limited. */
static tf_status find_rates(tf_agama_reader *reader, tf_time_table *table)
{
    const size_t rows = table->rows;
    double *times = NULL, *rates = NULL;
    tf_knot *knots = NULL;
    TF_AGAMA_ALLOCATE(reader, times, 2 * rows);
    TF_AGAMA_ALLOCATE(reader, knots, rows);
    TF_AGAMA_ALLOCATE(reader, rates, rows * table->width);
    for (size_t k = 0; k < table->width; k++) {
        for (size_t row = 0; row < rows; row++) {
            times[row] = tf_time_table_row(table, row)[0];
            knots[row].of_order[0] = tf_time_table_row(table, row)[1 + k];
        }
        tf_fit_cubic(times, knots, rows, false, times + rows);
        tf_limit_slopes(times, knots, rows);
        for (size_t row = 0; row < rows; row++)
            rates[row * table->width + k] = knots[row].of_order[1];
    }
    table->rates = rates;
    return TF_OK;
}

static tf_status read_table(tf_agama_reader *reader, const char *text, bool is_file, tf_time_table *table)
{
    double *room = NULL;
    TF_AGAMA_ALLOCATE(reader, room, tf_room_for_time_rows(text, table->width));
    TF_TRY(tf_read_time_rows(text, is_file, room, table, reader->error));
    return table->rates || table->rows == 1 ? TF_OK : find_rates(reader, table);
}

/* Turns the rows of [[a, b], [c, d]] into lines, and [a, b] into one. Returns whether it had rows. */
static bool remove_brackets(char *text)
{
    int depth = 0, deepest = 0;
    for (; *text; text++) {
        depth += (*text == '[') - (*text == ']');
        deepest = TF_MAX(deepest, depth);
        if (*text == ']' && depth == 1)
            *text = '\n';
        else if (*text == '[' || *text == ']' || (*text == ',' && depth == 1 && deepest > 1))
            *text = ' ';
    }
    return deepest > 1;
}

static tf_status read_quantity(tf_agama_reader *reader, tf_slice value, tf_time_table *table)
{
    char *copy = NULL;
    double *row = NULL;
    size_t count = 0;
    TF_AGAMA_ALLOCATE(reader, copy, value.length + 1);
    TF_AGAMA_ALLOCATE(reader, row, 1 + table->width);
    memcpy(copy, value.text, value.length);
    if (remove_brackets(copy))
        return read_table(reader, copy, false, table);
    const tf_status as_numbers =
        tf_read_row((tf_slice){copy, value.length}, row + 1, table->width, &count, reader->error);
    if (as_numbers != TF_OK && *value.text != '[' && !strchr(copy, ',')) {
        const char *name = NULL, *text = NULL;
        TF_TRY(tf_agama_open(reader, value, &name, &text));
        return tf_in_context(read_table(reader, text, true, table), reader->error, "%s", name);
    }
    TF_TRY(as_numbers);
    table->rows = 1;
    table->values = row;
    return count == table->width
               ? TF_OK
               : TF_REFUSE(reader->error, "expected %zu numbers, and found %zu", table->width, count);
}

tf_status tf_agama_quantity(tf_agama_reader *reader, const tf_ini_entry *entry, size_t width,
                            tf_time_table *table)
{
    *table = (tf_time_table){.width = width, .goes_on = true};
    return entry ? tf_in_context(read_quantity(reader, entry->value, table), reader->error, "line %zu: %.*s",
                                 entry->line, TF_QUOTED(entry->key))
                 : TF_OK;
}

/* Euler's angles: about z, then about the new x, then about the new z. */
static void orient(const double angles[3], double matrix[3][3])
{
    memcpy(matrix, (double[3][3]){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, 3 * sizeof *matrix);
    for (int turn = 0; turn < 3; turn++) {
        double *first = matrix[turn % 2], *second = matrix[turn % 2 + 1];
        for (int k = 0; k < 3; k++) {
            const double turned = cos(angles[turn]) * first[k] + sin(angles[turn]) * second[k];
            second[k] = cos(angles[turn]) * second[k] - sin(angles[turn]) * first[k];
            first[k] = turned;
        }
    }
}

tf_status tf_agama_modifiers(tf_agama_reader *reader, tf_ini_section *section, const tf_modifier **modifier)
{
    const tf_ini_entry *centre = tf_take_key(section, "center"), *angle = tf_take_key(section, "rotation"),
                       *scale = tf_take_key(section, "scale"),
                       *orientation = tf_take_key(section, "orientation");
    if (!centre && !angle && !scale && !orientation)
        return TF_OK;
    tf_modifier *own = NULL;
    tf_time_table angles;
    TF_AGAMA_ALLOCATE(reader, own, 1);
    TF_TRY(tf_agama_quantity(reader, centre, 3, &own->centre));
    TF_TRY(tf_agama_quantity(reader, angle, 1, &own->angle));
    TF_TRY(tf_agama_quantity(reader, scale, 2, &own->scale));
    TF_TRY(tf_agama_quantity(reader, orientation, 3, &angles));
    if (orientation && (angles.rows > 1 || angles.rates))
        return TF_REFUSE_LINE(orientation->line, reader->error, "%s", "orientation cannot change with time");
    if (orientation)
        orient(angles.values + 1, own->matrix);
    for (size_t row = 0; scale && row < own->scale.rows; row++)
        if (tf_time_table_row(&own->scale, row)[2] <= 0)
            return TF_REFUSE_LINE(scale->line, reader->error, "%s", "scale: the size must be above 0");
    own->outer = *modifier;
    *modifier = own;
    return TF_OK;
}
