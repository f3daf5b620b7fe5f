#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_reader(tf_read_nemo, (tf_input){as_file(data, size)}, size);
    return 0;
}
