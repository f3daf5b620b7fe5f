#include "src/engine/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/engine/checkpoint_format.h"
#include "src/engine/ledger.h"

tf_status tf_directory_file(const tf_directory *directory, const char *name, tf_path *path, tf_error *error)
{
    return tf_path_format(path, error, "%s/%s", directory->path.text, name);
}

static bool has(const char *directory, const char *name)
{
    tf_path path;
    tf_error ignored;
    return tf_path_format(&path, &ignored, "%s/%s", directory, name) == TF_OK && tf_exists(path.text);
}

bool tf_directory_has(const tf_directory *directory, const char *name)
{
    return has(directory->path.text, name);
}

tf_status tf_directory_remove(const tf_directory *directory, const char *name, tf_error *error)
{
    tf_path path;
    TF_TRY(tf_directory_file(directory, name, &path, error));
    return tf_remove(path.text, error);
}

/* A copy made with `cp *` lacks the lock file, and so may a run that was killed as it renewed that, so
 * checkpoints and the mark of a start count too. */
bool tf_is_run_directory(const char *path)
{
    int64_t newest = -1;
    tf_error ignored;
    return has(path, TF_LOCK_FILE) || has(path, TF_STARTING_FILE) ||
           (tf_find_numbered(path, &tf_checkpoint_names, INT64_MAX, &newest, &ignored) == TF_OK &&
            newest >= 0);
}

/* A run may start beside its own log, as in `mkdir out; treefall run --output out 2> out/log`. */
static bool is_own_log(DIR *listing, const char *name)
{
    struct stat file, stream;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &stream) == 0 && S_ISREG(stream.st_mode) &&
            fstatat(dirfd(listing), name, &file, 0) == 0 && file.st_ino == stream.st_ino &&
            file.st_dev == stream.st_dev)
            return true;
    return false;
}

static tf_status holds_files(const char *path, bool *found, tf_error *error)
{
    DIR *listing = opendir(path);
    if (!listing)
        return TF_REFUSE_ERRNO(error, "cannot use %s as the run directory", path);
    *found = false;
    for (const struct dirent *entry; (entry = readdir(listing));)
        *found = *found || (entry->d_name[0] != '.' && strcmp(entry->d_name, "lost+found") != 0 &&
                            !is_own_log(listing, entry->d_name));
    closedir(listing);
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

tf_status tf_directory_inspect(tf_directory *directory, const char *path, tf_error *error)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    TF_TRY(tf_path_format(&directory->path, error, "%.*s", (int)length, path));
    path = directory->path.text;
    if (tf_exists(path))
        TF_TRY(holds_files(path, &directory->holds_run, error));
    if (directory->holds_run && !tf_is_run_directory(path))
        return TF_REFUSE(
            error, "%s holds files that are not a treefall run's: choose another directory with --output",
            path);
    return TF_OK;
}

tf_status tf_directory_confirm(const tf_directory *directory, tf_error *error)
{
    if (tf_lock_is_in_place(&directory->lock, directory->path.text))
        return TF_OK;
    return TF_FAIL(error,
                   "%s was moved or removed while the run was using it, or another run has taken it over. If "
                   "it was moved, resume with its new name as --output",
                   directory->path.text);
}

static tf_status claim(tf_directory *directory, const char *path, const tf_log *log, tf_error *error)
{
    TF_TRY(tf_directory_inspect(directory, path, error));
    path = directory->path.text;
    directory->existing_length = existing_length(directory->path);
    directory->is_claimed = true;
    TF_TRY(tf_make_directories(path, error));
    TF_TRY(tf_lock_take(&directory->lock, path, log, error));
    return holds_files(path, &directory->holds_run, error); /* a run may have ended there while we waited */
}

static tf_status renew(tf_directory *directory, const tf_log *log, tf_error *error)
{
    tf_path real, aside; /* a link to a scratch disk must keep leading there */
    if (!realpath(directory->path.text, real.text))
        return TF_FAIL_ERRNO(error, "%s", directory->path.text);
    int number = 0;
    do
        TF_TRY(tf_path_format(&aside, error, "%s.%d", real.text, ++number));
    while (tf_exists(aside.text));
    if (rename(real.text, aside.text) != 0)
        return TF_FAIL_ERRNO(error, "cannot move the earlier run to %s", aside.text);
    tf_say(log, TF_NOTE, "moved the earlier run to %s", aside.text);
    tf_lock_close(&directory->lock);
    directory->path = real; /* a relative path could now lead into the run that was moved */
    directory->existing_length = strlen(real.text);
    directory->holds_run = false;
    TF_TRY(tf_make_directories(real.text, error));
    return tf_lock_take(&directory->lock, real.text, log, error);
}

static tf_status follow_first_rank(tf_directory *directory, tf_comm *comm, tf_error *error)
{
    tf_directory first = *directory;
    TF_TRY(tf_comm_broadcast(comm, 0, &first, sizeof first, error));
    if (tf_rank(comm) == 0)
        return TF_OK;
    tf_directory_release(directory);
    *directory = (tf_directory){first.path, .holds_run = first.holds_run};
    return tf_lock_follow(&directory->lock, first.path.text, &first.lock.record, error);
}

tf_status tf_directory_claim(tf_directory *directory, const char *path, tf_comm *comm, const tf_log *log,
                             tf_error *error)
{
    if (tf_rank(comm) == 0)
        TF_TRY(claim(directory, path, log, error));
    return follow_first_rank(directory, comm, error);
}

tf_status tf_directory_renew(tf_directory *directory, tf_comm *comm, const tf_log *log, tf_error *error)
{
    if (tf_rank(comm) == 0)
        TF_TRY(renew(directory, log, error));
    return follow_first_rank(directory, comm, error);
}

void tf_directory_release(tf_directory *directory)
{
    char *path = directory->path.text;
    tf_error ignored;
    bool is_used = true;
    if (directory->is_claimed && directory->lock.is_held &&
        tf_directory_confirm(directory, &ignored) == TF_OK &&
        holds_files(path, &is_used, &ignored) == TF_OK && !is_used)
        directory->is_claimed = tf_directory_remove(directory, TF_STARTING_FILE, &ignored) == TF_OK &&
                                tf_directory_remove(directory, TF_LEDGER_FILE, &ignored) == TF_OK &&
                                tf_directory_remove(directory, TF_LOCK_FILE, &ignored) == TF_OK;
    tf_lock_close(&directory->lock);
    while (directory->is_claimed && strlen(path) > directory->existing_length && rmdir(path) == 0 &&
           strrchr(path, '/'))
        *strrchr(path, '/') = '\0';
    directory->is_claimed = false;
}
