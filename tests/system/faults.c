/* Linked into a copy of the program, to make one of its calls fail. The environment says which:
 *
 *   FAULT_KIND   allocate (the program's own), device (CUDA's allocations and pinning), write,
 *                sync, rename, close or lock
 *   FAULT_AT     which call of that kind, from 1
 *   FAULT_KILLS  if set, the process dies there instead
 *   FAULT_TRACE  a file that gets a line for each sync, rename and removal, and for the fault
 *   FAULT_LOCAL  flock, or flock and fcntl: these locks always succeed, as if each node kept its own
 *
 * File calls are replaced for the whole process, HDF5 included, and count only below the working directory.
 */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

static void trace(const char *what, const char *path)
{
    const char *name = getenv("FAULT_TRACE");
    const int file = name ? open(name, O_WRONLY | O_CREAT | O_APPEND, 0666) : -1;
    if (file < 0)
        return;
    char line[PATH_MAX + 32];
    const int length =
        snprintf(line, sizeof line, "%s %s\n", what, strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    syscall(SYS_write, file, line, (size_t)length);
    syscall(SYS_close, file);
}

static bool is_in_main; /* the CUDA runtime, linked in, allocates before and after it */

static bool fails(const char *kind, const char *path, int cause)
{
    static atomic_long calls;
    const char *wanted = getenv("FAULT_KIND"), *at = getenv("FAULT_AT");
    if (!is_in_main || !wanted || !at || strcmp(wanted, kind) != 0 || ++calls != strtol(at, NULL, 10))
        return false;
    trace("fault", path);
    if (getenv("FAULT_KILLS"))
        raise(SIGKILL);
    errno = cause;
    return true;
}

/* The path of a file below the working directory, or else NULL. */
static const char *watched(int file, char path[PATH_MAX])
{
    char link[32], here[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    const ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return getcwd(here, sizeof here) && strncmp(path, here, strlen(here)) == 0 ? path : NULL;
}

static bool fails_on(const char *kind, int file, int cause)
{
    char path[PATH_MAX];
    return watched(file, path) && fails(kind, path, cause);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier) */

ssize_t write(int file, const void *data, size_t bytes)
{
    return fails_on("write", file, ENOSPC) ? -1 : syscall(SYS_write, file, data, bytes);
}

ssize_t pwrite(int file, const void *data, size_t bytes, off_t offset)
{
    return fails_on("write", file, ENOSPC) ? -1 : syscall(SYS_pwrite64, file, data, bytes, offset);
}

ssize_t pwrite64(int file, const void *data, size_t bytes, off64_t offset)
{
    return pwrite(file, data, bytes, offset);
}

int fsync(int file)
{
    char path[PATH_MAX];
    if (watched(file, path))
        trace("sync", path);
    return fails_on("sync", file, EIO) ? -1
                                       : 0; /* no power will fail, so the test need not wait for the disk */
}

int rename(const char *from, const char *to)
{
    trace("rename", to);
    return fails("rename", to, EIO) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int unlink(const char *path)
{
    if (access(path, F_OK) == 0)
        trace("remove", path);
    return unlinkat(AT_FDCWD, path, 0);
}

/* As in Linux, the descriptor is gone even if the close fails. The lock file and the HDF5 files that are only
 * read hold nothing to lose. */
int close(int file)
{
    char path[PATH_MAX];
    const bool is_read = (fcntl(file, F_GETFL) & O_ACCMODE) == O_RDONLY;
    const bool counts = watched(file, path) && !strstr(path, ".treefall-lock") &&
                        !(is_read && fnmatch("*.hdf5", path, 0) == 0);
    const int result = (int)syscall(SYS_close, file);
    return counts && fails("close", path, EDQUOT) ? -1 : result;
}

static bool is_local(const char *kind)
{
    const char *kinds = getenv("FAULT_LOCAL");
    return kinds && strstr(kinds, kind);
}

int fcntl(int file, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    return command == F_OFD_SETLK && is_local("fcntl") ? 0 : (int)syscall(SYS_fcntl, file, command, argument);
}

int flock(int file, int operation)
{
    if (is_local("flock"))
        return 0;
    return fails_on("lock", file, ENOLCK) ? -1 : (int)syscall(SYS_flock, file, operation);
}

/* The linker's --wrap sends the program's calls here, and leaves those of shared libraries alone. */
#define WRAP(type, name, kind, failure, parameters, arguments)                                               \
    type __real_##name parameters;                                                                           \
    type __wrap_##name parameters                                                                            \
    {                                                                                                        \
        return fails(kind, #name, ENOMEM) ? (failure) : __real_##name arguments;                             \
    }

int __real_main(int argc, char **argv);
int __wrap_main(int argc, char **argv)
{
    is_in_main = true;
    const int status = __real_main(argc, argv);
    is_in_main = false;
    return status;
}

enum { CUDA_OUT_OF_MEMORY = 2 };

/* clang-format off */
WRAP(void *, malloc, "allocate", NULL, (size_t bytes), (bytes))
WRAP(void *, calloc, "allocate", NULL, (size_t count, size_t bytes), (count, bytes))
WRAP(void *, realloc, "allocate", NULL, (void *old, size_t bytes), (old, bytes))
WRAP(void *, aligned_alloc, "allocate", NULL, (size_t alignment, size_t bytes), (alignment, bytes))
#ifdef WITH_CUDA
WRAP(int, cudaMalloc, "device", CUDA_OUT_OF_MEMORY, (void **memory, size_t bytes), (memory, bytes))
WRAP(int, cudaHostRegister, "device", CUDA_OUT_OF_MEMORY, (void *memory, size_t bytes, unsigned flags),
     (memory, bytes, flags))
#endif
/* clang-format on */

/* NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier) */
