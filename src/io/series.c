#include "src/io/series.h"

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

tf_status tf_series_open(tf_series *series, const char *directory, tf_error *error)
{
    const char *path = series->path.text;
    TF_TRY(tf_path_format(&series->path, error, "%s/%s", directory, series->name));
    series->file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    series->is_open = series->file >= 0;
    const off_t size = series->is_open ? lseek(series->file, 0, SEEK_END) : -1;
    if (size < 0)
        return TF_FAIL_ERRNO(error, "cannot open %s", path);
    series->bytes = series->bytes < size ? series->bytes : size;
    for (char last = 0; series->bytes > 0; series->bytes--) {
        if (pread(series->file, &last, 1, series->bytes - 1) != 1)
            return TF_FAIL_ERRNO(error, "cannot read %s", path);
        if (last == '\n')
            break;
    }
    if (ftruncate(series->file, series->bytes) != 0)
        return TF_FAIL_ERRNO(error, "cannot shorten %s", path);
    return series->bytes > 0 ? TF_OK : append(series, series->header, strlen(series->header), error);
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
