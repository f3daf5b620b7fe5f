#include "src/io/numbered.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARTS ".parts"
#define IN_PARTS ".hdf5" /* the ending of the files that can have them */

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

bool tf_may_have_parts(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, IN_PARTS) == 0;
}

tf_status tf_parts_path(tf_path *parts, const char *path, tf_error *error)
{
    const char *dot = strrchr(path, '.');
    return tf_path_format(parts, error, "%.*s" PARTS, (int)(dot ? (size_t)(dot - path) : strlen(path)), path);
}

tf_status tf_part_path(tf_path *part, const char *path, int number, tf_error *error)
{
    tf_path parts;
    TF_TRY(tf_parts_path(&parts, path, error));
    return tf_path_format(part, error, "%s/%d" IN_PARTS, parts.text, number);
}

tf_status tf_find_part(tf_path *part, const char *path, int number, tf_error *error)
{
    tf_path real;
    if (realpath(path, real.text) && tf_part_path(part, real.text, number, error) == TF_OK &&
        tf_exists(part->text))
        return TF_OK;
    return tf_part_path(part, path, number, error);
}

tf_status tf_prepare_part(tf_path *part, const char *path, int number, tf_error *error)
{
    TF_TRY(tf_parts_path(part, path, error));
    TF_TRY(tf_make_directories(part->text, error));
    return tf_part_path(part, path, number, error);
}

tf_status tf_sync_parts(const char *path, tf_error *error)
{
    tf_path parts;
    TF_TRY(tf_parts_path(&parts, path, error));
    return tf_sync(parts.text, error);
}

static bool is_name_of_part(const char *name)
{
    const char *ending = name + strspn(name, "0123456789");
    return ending > name &&
           (strcmp(ending, IN_PARTS) == 0 || strcmp(ending, IN_PARTS TF_TEMPORARY_SUFFIX) == 0);
}

static tf_status remove_parts(const char *parts, tf_error *error)
{
    struct stat about;
    if (lstat(parts, &about) == 0 && S_ISLNK(about.st_mode)) /* what it leads to may be another run's */
        return tf_remove(parts, error);
    DIR *listing = opendir(parts);
    if (!listing)
        return TF_FAIL_ERRNO(error, "cannot list %s", parts);
    tf_status status = TF_OK;
    tf_path part;
    for (const struct dirent *entry; status == TF_OK && (entry = readdir(listing));)
        if (is_name_of_part(entry->d_name) &&
            (status = tf_path_format(&part, error, "%s/%s", parts, entry->d_name)) == TF_OK)
            status = tf_remove(part.text, error);
    closedir(listing);
    TF_TRY(status);
    /* A user's files stay, and so does what NFS keeps of a part that is open somewhere. */
    return rmdir(parts) == 0 || errno == ENOTEMPTY ? TF_OK : TF_FAIL_ERRNO(error, "cannot remove %s", parts);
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

/* Finds the highest number in [first, limit), and passes each path to `visit`, if there is one. */
static tf_status scan(const char *directory, const tf_numbered *names, int64_t first, int64_t limit,
                      tf_status (*visit)(const char *, tf_error *), int64_t *highest, tf_error *error)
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
        if (visit && (status = tf_numbered_path(&path, directory, names, number, error)) == TF_OK)
            status = visit(path.text, error);
    }
    closedir(listing);
    return status;
}

tf_status tf_find_numbered(const char *directory, const tf_numbered *names, int64_t limit, int64_t *number,
                           tf_error *error)
{
    return scan(directory, names, 0, limit, NULL, number, error);
}

tf_status tf_remove_numbered(const char *directory, const tf_numbered *names, int64_t first, int64_t limit,
                             tf_error *error)
{
    int64_t highest = 0;
    TF_TRY(scan(directory, names, first, limit, tf_remove, &highest, error));
    return tf_may_have_parts(names->suffix) ? scan(directory, &(tf_numbered){names->prefix, PARTS}, first,
                                                   limit, remove_parts, &highest, error)
                                            : TF_OK;
}

tf_status tf_remove_unfinished(const char *directory, const tf_numbered *names, int64_t first, int64_t limit,
                               tf_error *error)
{
    tf_word suffix;
    snprintf(suffix.text, sizeof suffix.text, "%s" TF_TEMPORARY_SUFFIX, names->suffix);
    return tf_remove_numbered(directory, &(tf_numbered){names->prefix, suffix.text}, first, limit, error);
}
