#include "src/base/host.h"

#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

double tf_wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The number after `label` on the first line that starts with it. */
static double read_number(const char *directory, const char *name, const char *label, double otherwise)
{
    char path[2 * PATH_MAX], line[256];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "r");
    if (!file)
        return otherwise;
    double number = otherwise;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0) {
            char *end = NULL;
            const double value = strtod(line + strlen(label), &end);
            number = end == line + strlen(label) ? otherwise : value;
            break;
        }
    fclose(file);
    return number;
}

typedef struct cgroup_version {
    const char *controller, *mount, *limit, *in_use;
} cgroup_version;

/* A limit may be set on the group or on any of its ancestors. Cached files can be dropped, so only
 * anonymous memory counts as in use. */
static double cgroup_headroom(const cgroup_version *version, const char *group)
{
    char directory[PATH_MAX + 32];
    snprintf(directory, sizeof directory, "%s%s", version->mount, group);
    double headroom = INFINITY;
    while (strlen(directory) >= strlen(version->mount)) {
        headroom = fmin(headroom, read_number(directory, version->limit, "", INFINITY) -
                                      read_number(directory, "memory.stat", version->in_use, 0));
        *strrchr(directory, '/') = '\0';
    }
    return headroom;
}

static double cgroups_headroom(void)
{
    static const cgroup_version versions[] = {
        {"::", "/sys/fs/cgroup", "memory.max", "anon "},
        {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "},
    };
    double headroom = INFINITY;
    FILE *groups = fopen("/proc/self/cgroup", "r");
    if (!groups)
        return headroom;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        line[strcspn(line, "\n")] = '\0';
        for (size_t v = 0; v < sizeof versions / sizeof *versions; v++) {
            const char *found = strstr(line, versions[v].controller);
            if (found)
                headroom =
                    fmin(headroom, cgroup_headroom(&versions[v], found + strlen(versions[v].controller)));
        }
    }
    fclose(groups);
    return headroom;
}

size_t tf_host_free_bytes(void)
{
    double bytes =
        fmin(1024 * read_number("/proc", "meminfo", "MemAvailable:", INFINITY), cgroups_headroom());
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        bytes =
            fmin(bytes, (double)limit.rlim_cur - 1024 * read_number("/proc/self", "status", "VmSize:", 0));
    return bytes < 0x1p63 ? (size_t)fmax(bytes, 0) : SIZE_MAX;
}

void tf_copy_in_parallel(void *to, const void *from, size_t bytes)
{
    const size_t piece = 1 << 20;
#pragma omp parallel for if (bytes > 4 * piece)
    for (size_t done = 0; done < bytes; done += piece)
        memcpy((char *)to + done, (const char *)from + done, bytes - done < piece ? bytes - done : piece);
}

void *tf_allocate_pages(size_t bytes)
{
    const size_t huge = 1 << 21;
    void *memory = NULL;
    if (posix_memalign(&memory, bytes < huge ? 4096 : huge, bytes + (bytes == 0)) != 0)
        return NULL;
    if (bytes >= huge)
        madvise(memory, bytes / huge * huge, MADV_HUGEPAGE); /* only advice, so it may fail */
    return memory;
}

void tf_touch_pages(void *memory, size_t bytes)
{
#pragma omp parallel for if (bytes > 1 << 22)
    for (size_t byte = 0; byte < bytes; byte += 4096)
        ((char *)memory)[byte] = 0;
}
