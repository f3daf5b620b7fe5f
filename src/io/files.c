#include "src/io/files.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "kernels/physics/random.h"

tf_status tf_path_format(tf_path *path, tf_error *error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const int length = vsnprintf(path->text, sizeof path->text, format, values);
    va_end(values);
    return length >= 0 && length < PATH_MAX ? TF_OK
                                            : TF_REFUSE(error, "the path %.60s... is too long", path->text);
}

tf_path tf_parent_of(const char *path)
{
    tf_path copy, parent;
    snprintf(copy.text, sizeof copy.text, "%s", path);
    snprintf(parent.text, sizeof parent.text, "%s", dirname(copy.text));
    return parent;
}

tf_status tf_path_beside(tf_path *path, const char *file, const char *name, tf_error *error)
{
    if (name[0] == '/')
        return tf_path_format(path, error, "%s", name);
    const tf_path parent = tf_parent_of(file);
    tf_path directory;
    if (!realpath(parent.text, directory.text))
        return TF_REFUSE_ERRNO(error, "%s", parent.text);
    return tf_path_format(path, error, "%s/%s", directory.text, name);
}

bool tf_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool tf_lies_within(const char *path, const char *directory)
{
    tf_path inner, outer;
    return realpath(path, inner.text) && realpath(directory, outer.text) &&
           strncmp(inner.text, outer.text, strlen(outer.text)) == 0 && inner.text[strlen(outer.text)] == '/';
}

tf_status tf_make_directories(const char *path, tf_error *error)
{
    const size_t length = strlen(path);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        tf_path leading;
        TF_TRY(tf_path_format(&leading, error, "%.*s", (int)end, path));
        if (tf_exists(leading.text))
            continue;
        if (mkdir(leading.text, 0777) != 0 && errno != EEXIST)
            return TF_FAIL_ERRNO(error, "cannot create the directory %s", leading.text);
        const tf_path parent = tf_parent_of(leading.text);
        TF_TRY(tf_sync(parent.text, error));
    }
    return TF_OK;
}

tf_status tf_close_after(tf_status status, int file, const char *path, tf_error *error)
{
    return close(file) != 0 && status == TF_OK ? TF_FAIL_ERRNO(error, "cannot close %s", path) : status;
}

tf_status tf_sync(const char *path, tf_error *error)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return TF_FAIL_ERRNO(error, "cannot open %s to sync it", path);
    /* EINVAL: some network file systems cannot sync a directory, and have no need to. */
    const bool synced = fsync(file) == 0 || errno == EINVAL;
    return tf_close_after(synced ? TF_OK : TF_FAIL_ERRNO(error, "cannot sync %s", path), file, path, error);
}

tf_status tf_write_all(int file, const char *path, const char *data, size_t bytes, tf_error *error)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t written = write(file, data + done, bytes - done);
        if (written < 0 && errno != EINTR)
            return TF_FAIL_ERRNO(error, "cannot write %s", path);
        done += written > 0 ? (size_t)written : 0;
    }
    return TF_OK;
}

tf_status tf_publish(tf_status written, const char *temporary, const char *path, tf_error *error)
{
    tf_status status = written == TF_OK ? tf_sync(temporary, error) : written;
    if (status == TF_OK && rename(temporary, path) != 0)
        status = TF_FAIL_ERRNO(error, "cannot rename %s", temporary);
    if (status != TF_OK)
        unlink(temporary);
    return status;
}

tf_status tf_write_file(const char *path, const char *data, size_t bytes, tf_error *error)
{
    tf_path temporary;
    TF_TRY(tf_path_format(&temporary, error, "%s" TF_TEMPORARY_SUFFIX, path));
    const int file = open(temporary.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0)
        return TF_FAIL_ERRNO(error, "cannot create %s", temporary.text);
    const tf_status written = tf_write_all(file, temporary.text, data, bytes, error);
    return tf_publish(tf_close_after(written, file, temporary.text, error), temporary.text, path, error);
}

tf_status tf_read_file(const char *path, size_t most, tf_text *text, tf_error *error)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return TF_REFUSE_ERRNO(error, "%s", path);
    char piece[4096];
    size_t total = 0, length = 0;
    do {
        length = fread(piece, 1, sizeof piece, file);
        tf_text_add_bytes(text, piece, length);
        total += length;
    } while (length > 0 && total <= most);
    const tf_status status = ferror(file)   ? TF_REFUSE_ERRNO(error, "%s", path)
                             : total > most ? TF_REFUSE(error, "%s: larger than the limit of %s", path,
                                                        tf_bytes((double)most).text)
                                            : tf_text_status(text, error);
    fclose(file);
    return status;
}

tf_status tf_remove(const char *path, tf_error *error)
{
    return unlink(path) == 0 || errno == ENOENT ? TF_OK : TF_FAIL_ERRNO(error, "cannot remove %s", path);
}

uint64_t tf_hash(uint64_t hash, const void *data, size_t bytes)
{
    uint64_t sum = 0; /* so that the mixes need not wait for each other */
    for (size_t at = 0; at < bytes; at += sizeof sum) {
        uint64_t word = 0;
        if (bytes - at >= sizeof word)
            memcpy(&word, (const char *)data + at, sizeof word);
        else
            memcpy(&word, (const char *)data + at, bytes - at);
        sum += tf_mix_bits(le64toh(word) + 0xd1342543de82ef95U * (at / sizeof word));
    }
    return tf_mix_bits(hash ^ sum);
}

int64_t tf_fingerprint(const char *path)
{
    struct stat about;
    FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "rb") : NULL;
    if (!file)
        return 0;
    uint64_t hash = (uint64_t)about.st_size;
    uint64_t words[8192];
    for (size_t length = sizeof words; length == sizeof words;) {
        memset(words, 0, sizeof words);
        length = fread(words, 1, sizeof words, file);
        hash = tf_hash(hash, words, sizeof words);
    }
    const bool failed = ferror(file);
    fclose(file);
    return failed ? 0 : (int64_t)(hash >> 1 | 1);
}

size_t tf_disk_free_bytes(const char *path)
{
    tf_path ancestor;
    snprintf(ancestor.text, sizeof ancestor.text, "%s", path);
    while (!tf_exists(ancestor.text) && strlen(ancestor.text) > 1)
        ancestor = tf_parent_of(ancestor.text);
    struct statvfs disk;
    return statvfs(ancestor.text, &disk) == 0 ? disk.f_bavail * disk.f_frsize : SIZE_MAX;
}
