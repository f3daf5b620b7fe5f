/* Each input is read by its header, by fixed columns, with its first line as the columns, and with carried
 * columns. */
#include <string.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = as_file(data, size);
    char *first_line = strndup((const char *)data, size);
    expect(first_line);
    first_line[strcspn(first_line, "\n")] = '\0';
    fuzz_reader(tf_read_table, (tf_input){path}, size);
    fuzz_reader(tf_read_table, (tf_input){path, "m x y z vx vy vz"}, size);
    fuzz_reader(tf_read_table, (tf_input){path, first_line, 1}, size);
    const tf_word carry[] = {{TF_CARRIED "FeH"}, {TF_CARRIED "n"}};
    fuzz_reader(tf_read_table, (tf_input){path, .carry = carry, .carry_count = TF_COUNT(carry)}, size);
    free(first_line);
    return 0;
}
