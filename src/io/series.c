#include "src/io/series.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/text.h"

static tf_status append(tf_series *series, const char *text, size_t bytes, tf_error *error)
{
    TF_TRY(tf_write_all(series->file, series->path.text, text, bytes, error));
    series->bytes += (int64_t)bytes;
    return TF_OK;
}

bool tf_series_is_foreign(const tf_series *series, const char *directory)
{
    tf_path path;
    tf_error ignored;
    FILE *file = tf_path_format(&path, &ignored, "%s/%s", directory, series->name) == TF_OK
                     ? fopen(path.text, "rbe")
                     : NULL;
    if (!file)
        return false;
    bool differs = false;
    int found = 0;
    for (const char *wanted = series->header; *wanted && !differs && (found = getc(file)) != EOF; wanted++)
        differs = found != *wanted;
    fclose(file);
    return differs;
}

/* Copies the whole rows among the first `most` bytes. */
static tf_status copy_rows(tf_series *series, FILE *earlier, int64_t most, tf_error *error)
{
    char piece[1 << 16];
    for (;;) {
        const size_t left = (size_t)(most - series->bytes),
                     length = fread(piece, 1, left < sizeof piece ? left : sizeof piece, earlier);
        const char *last = memrchr(piece, '\n', length);
        if (last)
            TF_TRY(append(series, piece, (size_t)(last - piece) + 1, error));
        if (ferror(earlier) || fseeko(earlier, series->bytes, SEEK_SET) != 0)
            return TF_FAIL_ERRNO(error, "cannot read %s", series->path.text);
        if (!last)
            return TF_OK;
    }
}

static tf_status fill(tf_series *series, int64_t most, int64_t *dropped, tf_error *error)
{
    FILE *earlier = fopen(series->path.text, "rbe");
    if (!earlier && errno != ENOENT)
        return TF_FAIL_ERRNO(error, "cannot read %s", series->path.text);
    if (earlier) {
        const tf_status status = copy_rows(series, earlier, most, error);
        *dropped = fseeko(earlier, 0, SEEK_END) == 0 ? ftello(earlier) - series->bytes : 0;
        fclose(earlier);
        TF_TRY(status);
    }
    return series->bytes > 0 ? TF_OK : append(series, series->header, strlen(series->header), error);
}

tf_status tf_series_open(tf_series *series, const char *directory, int64_t *dropped, tf_error *error)
{
    tf_path temporary;
    TF_TRY(tf_path_format(&series->path, error, "%s/%s", directory, series->name));
    TF_TRY(tf_path_format(&temporary, error, "%s" TF_TEMPORARY_SUFFIX, series->path.text));
    series->file = open(temporary.text, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    series->is_open = series->file >= 0;
    if (!series->is_open)
        return TF_FAIL_ERRNO(error, "cannot create %s", temporary.text);
    const int64_t most = series->bytes;
    series->bytes = 0;
    return tf_publish(fill(series, most, dropped, error), temporary.text, series->path.text, error);
}

tf_status tf_series_add(tf_series *series, const double *values, size_t count, tf_error *error)
{
    if (series->is_echo)
        return TF_OK;
    char row[TF_MAX_COLUMNS * (sizeof(tf_word) + 1)];
    size_t length = 0;
    for (size_t column = 0; column < count; column++)
        length += (size_t)snprintf(row + length, sizeof row - length, "%s%c", tf_number(values[column]).text,
                                   column + 1 < count ? ',' : '\n');
    return append(series, row, length, error);
}

tf_status tf_series_close(tf_series *series, tf_error *error)
{
    const bool failed = series->is_open && close(series->file) != 0;
    series->is_open = false;
    return failed ? TF_FAIL_ERRNO(error, "cannot close %s", series->path.text) : TF_OK;
}

tf_status tf_series_sync(const tf_series *series, tf_error *error)
{
    return fsync(series->file) == 0 ? TF_OK : TF_FAIL_ERRNO(error, "cannot sync %s", series->path.text);
}

/* NULL if the line has no such cell. */
static const char *cell_of(const char *line, size_t index)
{
    for (; line && index > 0; index--)
        line = strchr(line, ',') ? strchr(line, ',') + 1 : NULL;
    return line;
}

tf_status tf_series_scan(const char *path, const char *name, tf_column *column, tf_error *error)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return TF_FAIL_ERRNO(error, "%s", path);
    char line[TF_MAX_COLUMNS * (sizeof(tf_word) + 1)];
    const char *cell = fgets(line, sizeof line, file);
    size_t index = 0;
    while (cell && (strcspn(cell, ",\n") != strlen(name) || strncmp(cell, name, strlen(name)) != 0))
        cell = cell_of(line, ++index);
    *column = (tf_column){0};
    while (cell && fgets(line, sizeof line, file) && strchr(line, '\n') && (cell = cell_of(line, index))) {
        column->rows++;
        column->last = strtod(cell, NULL);
        column->largest = fmax(column->largest, fabs(column->last));
    }
    const tf_status status = ferror(file) ? TF_FAIL_ERRNO(error, "%s", path) : TF_OK;
    fclose(file);
    return status;
}
