#include "src/engine/directory.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static tf_status is_empty(const char *path, bool *empty, tf_error *error)
{
    DIR *listing = opendir(path);
    if (!listing)
        return TF_REFUSE_ERRNO(error, "cannot use %s as the run directory", path);
    *empty = true;
    for (const struct dirent *entry; (entry = readdir(listing));)
        *empty = *empty && entry->d_name[0] == '.';
    closedir(listing);
    return TF_OK;
}

static tf_status move_aside(const char *path, const tf_log *log, tf_error *error)
{
    tf_path aside;
    int number = 0;
    do
        TF_TRY(tf_path_format(&aside, error, "%s.%d", path, ++number));
    while (tf_exists(aside.text));
    if (rename(path, aside.text) != 0)
        return TF_FAIL_ERRNO(error, "cannot move the earlier run to %s", aside.text);
    tf_say(log, TF_NOTE, "moved the earlier run to %s", aside.text);
    return TF_OK;
}

static size_t existing_length(tf_path path)
{
    while (!tf_exists(path.text)) {
        char *slash = strrchr(path.text, '/');
        if (!slash)
            return 0;
        *slash = '\0';
    }
    return strlen(path.text);
}

tf_status tf_directory_claim(tf_directory *directory, const char *path, bool fresh, const tf_log *log,
                             tf_error *error)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    TF_TRY(tf_path_format(&directory->path, error, "%.*s", (int)length, path));
    path = directory->path.text;
    bool empty = true;
    if (tf_exists(path))
        TF_TRY(is_empty(path, &empty, error));
    if (!empty) {
        tf_path record;
        TF_TRY(tf_path_format(&record, error, "%s/" TF_RESOLVED_PIPELINE, path));
        if (!fresh || !tf_exists(record.text))
            return TF_REFUSE(error, "%s already holds files: choose another directory with --output", path);
        TF_TRY(move_aside(path, log, error));
    }
    directory->existing_length = existing_length(directory->path);
    directory->is_claimed = true;
    return tf_make_directories(path, error);
}

void tf_directory_release(tf_directory *directory)
{
    char *path = directory->path.text;
    while (directory->is_claimed && strlen(path) > directory->existing_length && rmdir(path) == 0 &&
           strrchr(path, '/'))
        *strrchr(path, '/') = '\0';
    directory->is_claimed = false;
}
