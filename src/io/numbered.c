#include "src/io/numbered.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

tf_word tf_numbered_name(const tf_numbered *names, int64_t number)
{
    tf_word name;
    snprintf(name.text, sizeof name.text, "%s%04" PRId64 "%s", names->prefix, number, names->suffix);
    return name;
}

tf_status tf_numbered_path(tf_path *path, const char *directory, const tf_numbered *names, int64_t number,
                           tf_error *error)
{
    return tf_path_format(path, error, "%s/%s", directory, tf_numbered_name(names, number).text);
}

/* -1 unless the name is spelt exactly as we would spell it, so that a user's own copies are left alone. */
static int64_t number_in(const char *name, const tf_numbered *names)
{
    if (strncmp(name, names->prefix, strlen(names->prefix)) != 0)
        return -1;
    const int64_t number = strtoll(name + strlen(names->prefix), NULL, 10);
    const tf_word spelt = tf_numbered_name(names, number);
    return strcmp(name, spelt.text) == 0 ? number : -1;
}

/* Finds the highest number in [first, limit), and with `removing` removes all of them. */
static tf_status scan(const char *directory, const tf_numbered *names, int64_t first, int64_t limit,
                      bool removing, int64_t *highest, tf_error *error)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return TF_FAIL_ERRNO(error, "cannot list %s", directory);
    tf_status status = TF_OK;
    *highest = -1;
    while (status == TF_OK) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) {
            status = errno ? TF_FAIL_ERRNO(error, "cannot list %s", directory) : TF_OK;
            break;
        }
        const int64_t number = number_in(entry->d_name, names);
        if (number < first || number >= limit)
            continue;
        *highest = number > *highest ? number : *highest;
        tf_path path;
        if (removing && (status = tf_numbered_path(&path, directory, names, number, error)) == TF_OK)
            status = tf_remove(path.text, error);
    }
    closedir(listing);
    return status;
}

tf_status tf_find_numbered(const char *directory, const tf_numbered *names, int64_t limit, int64_t *number,
                           tf_error *error)
{
    return scan(directory, names, 0, limit, false, number, error);
}

tf_status tf_remove_numbered(const char *directory, const tf_numbered *names, int64_t first, int64_t limit,
                             tf_error *error)
{
    int64_t highest = 0;
    return scan(directory, names, first, limit, true, &highest, error);
}

tf_status tf_remove_unfinished(const char *directory, const tf_numbered *names, tf_error *error)
{
    tf_word suffix;
    snprintf(suffix.text, sizeof suffix.text, "%s" TF_TEMPORARY_SUFFIX, names->suffix);
    return tf_remove_numbered(directory, &(tf_numbered){names->prefix, suffix.text}, 0, INT64_MAX, error);
}
