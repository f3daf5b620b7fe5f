/* The lock is fcntl's, which cluster file systems honour across nodes. Version 1.0.0 used flock, which GPFS
 * keeps within a node, so that is taken as well.
 *
 * Some mounts keep both within a node. So a run that finds the record of another gives the directory a new
 * lock file: if that other is alive after all, it fails at its next output, and one run is left. */
#include "src/engine/lock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { PAUSE_MICROSECONDS = 50000 };

static tf_status lock_path(tf_path *path, const char *directory, tf_error *error)
{
    return tf_path_format(path, error, "%s/" TF_LOCK_FILE, directory);
}

static uintmax_t inode_of(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 ? about.st_ino : 0;
}

/* The first line is for people. The second has the directory's inode and the time of the claim. */
static tf_lock_record own_record(const char *directory)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    const char *job = getenv("SLURM_JOB_ID");
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    tf_lock_record record;
    snprintf(record.text, sizeof record.text, "process %ld on %s%s%.*s\n%ju %jd.%09ld\n", (long)getpid(),
             host, job ? ", in Slurm job " : "", job ? (int)strspn(job, "0123456789") : 0, job ? job : "",
             inode_of(directory), (intmax_t)now.tv_sec, now.tv_nsec);
    return record;
}

static tf_lock_record read_record(int file)
{
    tf_lock_record record = {""};
    (void)!pread(file, record.text, sizeof record.text - 1, 0);
    return record;
}

/* A copy made with `cp -al` or `cp -as` shares its lock file with the original. */
static bool is_shared(const char *path)
{
    struct stat about;
    return lstat(path, &about) == 0 && (about.st_nlink > 1 || S_ISLNK(about.st_mode));
}

static bool is_held_for_a_copy(const tf_lock_record *record, const char *path, const char *directory)
{
    const char *second_line = strchr(record->text, '\n');
    return is_shared(path) && second_line && strtoull(second_line, NULL, 10) != inode_of(directory);
}

static bool is_busy(int failure)
{
    return failure == EWOULDBLOCK || failure == EACCES;
}

/* Returns 0 or an errno. On NFS the two kinds of lock exclude each other, so flock is only tried out at
 * first, and then taken where it can be. */
static int lock_file(int file)
{
    const int tried = flock(file, LOCK_EX | LOCK_NB) == 0 && flock(file, LOCK_UN) == 0 ? 0 : errno;
    if (is_busy(tried))
        return tried;
    const int taken = fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 ? 0 : errno;
    if (!is_busy(taken))
        flock(file, LOCK_EX | LOCK_NB);
    return taken != 0 ? taken : tried;
}

bool tf_lock_is_in_place(const tf_lock *lock, const char *directory)
{
    tf_path path;
    tf_error ignored;
    struct stat opened;
    return lock_path(&path, directory, &ignored) == TF_OK && fstat(lock->file, &opened) == 0 &&
           opened.st_ino == inode_of(path.text);
}

/* Takes the lock, or else reads the record of whoever holds it. */
static tf_status try_to_take(tf_lock *lock, const char *directory, const tf_log *log, tf_error *error)
{
    tf_path path;
    TF_TRY(lock_path(&path, directory, error));
    lock->file = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    lock->is_open = lock->file >= 0;
    if (!lock->is_open)
        return TF_FAIL_ERRNO(error, "cannot write in %s", directory);
    const int failure = lock_file(lock->file);
    lock->record = read_record(lock->file);
    if (!tf_lock_is_in_place(lock, directory) ||
        (is_busy(failure) && !is_held_for_a_copy(&lock->record, path.text, directory)))
        return TF_OK;
    if (*lock->record.text || is_shared(path.text))
        return tf_remove(path.text, error);
    if (failure != 0)
        tf_say(log, TF_WARNING, "cannot lock %s (%s): take care that no other run uses it", directory,
               strerror(failure));
    lock->is_held = true;
    lock->record = own_record(directory);
    TF_TRY(tf_write_all(lock->file, path.text, lock->record.text, strlen(lock->record.text), error));
    /* Other nodes are to read it. */
    return fdatasync(lock->file) == 0 ? TF_OK : TF_FAIL_ERRNO(error, "cannot sync %s", path.text);
}

/* Waits a moment, for a killed run to finish dying or for `treefall info` to finish looking. */
tf_status tf_lock_take(tf_lock *lock, const char *directory, const tf_log *log, tf_error *error)
{
    enum { TRIES = 20 };
    for (int attempt = 0; attempt < TRIES; attempt++) {
        TF_TRY(try_to_take(lock, directory, log, error));
        if (lock->is_held)
            return TF_OK;
        tf_lock_close(lock);
        usleep(attempt > 0 ? PAUSE_MICROSECONDS : 0);
    }
    const char *holder = lock->record.text;
    return TF_REFUSE(error, "another run is using %s%s%.*s", directory, *holder ? ": " : "",
                     (int)strcspn(holder, "\n"), holder);
}

/* Opening a directory makes an NFS client ask the server whether it has changed. */
static void refresh(const char *directory)
{
    DIR *listing = opendir(directory);
    if (listing)
        closedir(listing);
}

tf_status tf_lock_follow(tf_lock *lock, const char *directory, const tf_lock_record *record, tf_error *error)
{
    enum { TRIES = 100 };
    tf_path path;
    TF_TRY(lock_path(&path, directory, error));
    for (int attempt = 0; attempt < TRIES; attempt++) {
        refresh(tf_parent_of(directory).text);
        refresh(directory);
        lock->file = open(path.text, O_RDONLY | O_CLOEXEC);
        lock->is_open = lock->file >= 0;
        if (lock->is_open && strcmp(read_record(lock->file).text, record->text) == 0)
            return TF_OK;
        tf_lock_close(lock);
        usleep(PAUSE_MICROSECONDS);
    }
    return TF_FAIL(error,
                   "%s is not the directory that rank 0 has under that name: the run directory must be on a "
                   "file system that all nodes share",
                   directory);
}

void tf_lock_close(tf_lock *lock)
{
    if (lock->is_held) { /* closing alone would leave it to any child that the process has forked */
        (void)!ftruncate(lock->file, 0);
        fcntl(lock->file, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
        flock(lock->file, LOCK_UN);
    }
    if (lock->is_open)
        close(lock->file);
    lock->is_open = lock->is_held = false;
}

bool tf_is_being_run(const char *directory)
{
    tf_path path;
    tf_error ignored;
    const int file =
        lock_path(&path, directory, &ignored) == TF_OK ? open(path.text, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    struct flock obstacle = {.l_type = F_RDLCK};
    const bool is_locked = (fcntl(file, F_OFD_GETLK, &obstacle) == 0 && obstacle.l_type != F_UNLCK) ||
                           (flock(file, LOCK_SH | LOCK_NB) != 0 && is_busy(errno));
    const tf_lock_record record = read_record(file);
    close(file);
    return is_locked && !is_held_for_a_copy(&record, path.text, directory);
}
