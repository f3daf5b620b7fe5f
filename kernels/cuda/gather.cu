/* Gather and scatter. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/convert.h"
#include "kernels/physics/gather.h"

namespace
{
constexpr int AT_ONCE = 4; /* rows for each thread, which keeps several loads in flight */

/* Threads along x take the words of a row, and threads along y take rows. */
template <typename Word, bool is_scatter> __global__ void move_rows(const __grid_constant__ tf_gather move)
{
    const uint32_t first = blockIdx.x * AT_ONCE * blockDim.y + threadIdx.y;
    for (size_t word = threadIdx.x; first < move.count && word < move.row_bytes / sizeof(Word);
         word += blockDim.x) {
        Word words[AT_ONCE];
        TF_UNROLL
        for (uint32_t j = 0; j < AT_ONCE; j++) {
            const uint32_t k = TF_MIN(first + j * blockDim.y, move.count - 1);
            words[j] = reinterpret_cast<const Word *>(tf_row_to_read(&move, is_scatter, k))[word];
        }
        TF_UNROLL
        for (uint32_t j = 0; j < AT_ONCE; j++)
            if (const uint32_t k = first + j * blockDim.y; k < move.count)
                reinterpret_cast<Word *>(tf_row_to_write(&move, is_scatter, k))[word] = words[j];
    }
}

/* Takes the widest word that divides a row, since rows are aligned to that. */
template <bool is_scatter> tf_status launch(tf_device *device, const tf_gather *move, tf_error *error)
{
    const size_t bytes = move->row_bytes;
    const auto kernel = bytes % 16 == 0  ? move_rows<uint4, is_scatter>
                        : bytes % 8 == 0 ? move_rows<uint64_t, is_scatter>
                        : bytes % 4 == 0 ? move_rows<uint32_t, is_scatter>
                                         : move_rows<uint8_t, is_scatter>;
    /* Threads for each row: two for a body or a force, three for a vector, and one for a scalar. */
    const unsigned lanes = bytes % 32 == 0 ? 2
                           : bytes > 8     ? 3
                                           : 1,
                   rows = TF_BLOCK / TF_WARP / lanes * TF_WARP;
    kernel<<<tf_blocks_for(move->count, size_t{AT_ONCE} * rows), dim3(lanes, rows), 0, tf_stream(device)>>>(
        *move);
    return tf_launched("moving rows", error);
}

__device__ void convert(const tf_conversion *work, size_t value)
{
    const size_t row = work->width == 3 ? value / 3 : value;
    if (!tf_convert_value(work, row, static_cast<int>(value - row * work->width)))
        atomicMin(work->first_bad, static_cast<uint32_t>(row));
}

} // namespace

tf_status tf_cuda_gather(tf_device *device, const tf_gather *move, tf_error *error)
{
    return launch<false>(device, move, error);
}

tf_status tf_cuda_scatter(tf_device *device, const tf_gather *move, tf_error *error)
{
    return launch<true>(device, move, error);
}

tf_status tf_cuda_invert(tf_device *device, const tf_inversion *work, tf_error *error)
{
    return tf_for_each_row<tf_invert>(device, work, work->count, "moving rows", error);
}

tf_status tf_cuda_convert(tf_device *device, const tf_conversion *work, tf_error *error)
{
    return tf_for_each_row<convert>(device, work, size_t{work->count} * work->width, "copying an array",
                                    error);
}
