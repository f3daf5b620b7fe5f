#include "src/io/csv.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/text.h"

static tf_status append(tf_csv *csv, const char *text, size_t bytes, tf_error *error)
{
    TF_TRY(tf_write_all(csv->file, csv->path.text, text, bytes, error));
    csv->bytes += (int64_t)bytes;
    return TF_OK;
}

bool tf_csv_is_foreign(const tf_csv *csv, const char *directory)
{
    tf_path path;
    tf_error ignored;
    FILE *file = tf_path_format(&path, &ignored, "%s/%s", directory, csv->name) == TF_OK
                     ? fopen(path.text, "rbe")
                     : NULL;
    if (!file)
        return false;
    bool differs = false;
    int found = 0;
    for (const char *wanted = csv->header; *wanted && !differs && (found = getc(file)) != EOF; wanted++)
        differs = found != *wanted;
    fclose(file);
    return differs;
}

/* Copies the whole rows among the first `most` bytes. */
static tf_status copy_rows(tf_csv *csv, FILE *earlier, int64_t most, tf_error *error)
{
    char piece[1 << 16];
    for (;;) {
        const size_t left = (size_t)(most - csv->bytes),
                     length = fread(piece, 1, left < sizeof piece ? left : sizeof piece, earlier);
        const char *last = memrchr(piece, '\n', length);
        if (last)
            TF_TRY(append(csv, piece, (size_t)(last - piece) + 1, error));
        if (ferror(earlier) || fseeko(earlier, csv->bytes, SEEK_SET) != 0)
            return TF_FAIL_ERRNO(error, "cannot read %s", csv->path.text);
        if (!last)
            return TF_OK;
    }
}

static tf_status fill(tf_csv *csv, int64_t most, int64_t *dropped, tf_error *error)
{
    FILE *earlier = fopen(csv->path.text, "rbe");
    if (!earlier && errno != ENOENT)
        return TF_FAIL_ERRNO(error, "cannot read %s", csv->path.text);
    if (earlier) {
        const tf_status status = copy_rows(csv, earlier, most, error);
        *dropped = fseeko(earlier, 0, SEEK_END) == 0 ? ftello(earlier) - csv->bytes : 0;
        fclose(earlier);
        TF_TRY(status);
    }
    return csv->bytes > 0 ? TF_OK : append(csv, csv->header, strlen(csv->header), error);
}

tf_status tf_csv_open(tf_csv *csv, const char *directory, int64_t *dropped, tf_error *error)
{
    tf_path temporary;
    TF_TRY(tf_path_format(&csv->path, error, "%s/%s", directory, csv->name));
    TF_TRY(tf_path_format(&temporary, error, "%s" TF_TEMPORARY_SUFFIX, csv->path.text));
    csv->file = open(temporary.text, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666);
    csv->is_open = csv->file >= 0;
    if (!csv->is_open)
        return TF_FAIL_ERRNO(error, "cannot create %s", temporary.text);
    const int64_t most = csv->bytes;
    csv->bytes = 0;
    return tf_publish(fill(csv, most, dropped, error), temporary.text, csv->path.text, error);
}

tf_status tf_csv_add(tf_csv *csv, const double *values, size_t count, tf_error *error)
{
    if (csv->is_echo)
        return TF_OK;
    char row[TF_MAX_CSV_COLUMNS * (sizeof(tf_word) + 1)];
    size_t length = 0;
    for (size_t column = 0; column < count; column++)
        length += (size_t)snprintf(row + length, sizeof row - length, "%s%c", tf_number(values[column]).text,
                                   column + 1 < count ? ',' : '\n');
    return append(csv, row, length, error);
}

tf_status tf_csv_close(tf_csv *csv, tf_error *error)
{
    const bool failed = csv->is_open && close(csv->file) != 0;
    csv->is_open = false;
    return failed ? TF_FAIL_ERRNO(error, "cannot close %s", csv->path.text) : TF_OK;
}

tf_status tf_csv_sync(const tf_csv *csv, tf_error *error)
{
    return fsync(csv->file) == 0 ? TF_OK : TF_FAIL_ERRNO(error, "cannot sync %s", csv->path.text);
}

/* NULL if the line has no such cell. */
static const char *cell_of(const char *line, size_t index)
{
    for (; line && index > 0; index--)
        line = strchr(line, ',') ? strchr(line, ',') + 1 : NULL;
    return line;
}

tf_status tf_csv_scan(const char *path, const char *name, tf_csv_summary *column, tf_error *error)
{
    FILE *file = fopen(path, "r");
    if (!file)
        return TF_FAIL_ERRNO(error, "%s", path);
    char line[TF_MAX_CSV_COLUMNS * (sizeof(tf_word) + 1)];
    const char *cell = fgets(line, sizeof line, file);
    size_t index = 0;
    while (cell && (strcspn(cell, ",\n") != strlen(name) || strncmp(cell, name, strlen(name)) != 0))
        cell = cell_of(line, ++index);
    *column = (tf_csv_summary){0};
    while (cell && fgets(line, sizeof line, file) && strchr(line, '\n') && (cell = cell_of(line, index))) {
        column->rows++;
        column->last = strtod(cell, NULL);
        column->largest = fmax(column->largest, fabs(column->last));
    }
    const tf_status status = ferror(file) ? TF_FAIL_ERRNO(error, "%s", path) : TF_OK;
    fclose(file);
    return status;
}
