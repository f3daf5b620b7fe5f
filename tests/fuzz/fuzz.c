#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *as_file(const uint8_t *data, size_t size)
{
    static int file = -1;
    static char path[32];
    if (file < 0)
        file = memfd_create("input", 0);
    expect(file >= 0 && ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}

void fuzz_reader(tf_part_reader *reader, tf_input input, size_t size)
{
    enum { SHORTEST_BODY = 11 }; /* "0 0 0 0 0 0" */
    tf_error error = {""};
    tf_particle_header header = {0};
    const tf_status status = reader(&input, &header, NULL, &error);
    expect(status == TF_OK || (status == TF_BAD_INPUT && strstr(error.message, input.path)));
    if (status != TF_OK)
        return;
    tf_particles parts[TF_TYPES];
    for (int type = 0; type < TF_TYPES; type++) {
        const size_t n = header.count[type];
        expect(n <= size / SHORTEST_BODY);
        parts[type] = n == 0 || (type == 0 && size % 3 == 0)
                          ? (tf_particles){n}
                          : (tf_particles){n, malloc(n * sizeof(tf_body)), malloc(3 * n * sizeof(double)),
                                           malloc(n * sizeof(int64_t))};
    }
    header = (tf_particle_header){0};
    expect(reader(&input, &header, parts, &error) == TF_OK);
    for (int type = 0; type < TF_TYPES; type++) {
        free(parts[type].bodies);
        free(parts[type].velocities);
        free(parts[type].ids);
    }
}
