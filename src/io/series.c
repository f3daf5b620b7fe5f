#include "src/io/series.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/base/text.h"

static tf_status append(tf_series *series, const char *text, size_t bytes, tf_error *error)
{
    TF_TRY(tf_write_all(series->file, series->path.text, text, bytes, error));
    series->bytes += (int64_t)bytes;
    return TF_OK;
}

tf_status tf_series_open(tf_series *series, const char *path, const char *header, tf_error *error)
{
    TF_TRY(tf_path_format(&series->path, error, "%s", path));
    series->file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (series->file < 0)
        return TF_FAIL_ERRNO(error, "cannot open %s", path);
    series->is_open = true;
    return append(series, header, strlen(header), error);
}

tf_status tf_series_add(tf_series *series, const double *values, size_t count, tf_error *error)
{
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
