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
    tf_portion parts[TF_TYPES];
    for (int type = 0; type < TF_TYPES; type++) {
        expect(header.count[type] <= size / SHORTEST_BODY);
        const tf_window share = tf_share(header.count[type], (int)(size % 3 / 2), 1 + (int)(size % 3));
        const size_t n = share.count;
        parts[type] = (tf_portion){
            {n, malloc(n * sizeof(tf_body)), malloc(3 * n * sizeof(double)), malloc(n * sizeof(int64_t))},
            share.first,
            header.count[type]};
    }
    header = (tf_particle_header){0};
    expect(reader(&input, &header, parts, &error) == TF_OK);
    for (int type = 0; type < TF_TYPES; type++) {
        free(parts[type].rows.bodies);
        free(parts[type].rows.velocities);
        free(parts[type].rows.ids);
    }
}
