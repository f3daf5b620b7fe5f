/* The sort, alone in its file because it is slow to compile. */
#include <cub/device/device_radix_sort.cuh>

#include "kernels/cuda/device.cuh"

tf_status tf_cuda_sort(tf_device *device, const tf_sort *sort, tf_error *error)
{
    cub::DoubleBuffer<uint64_t> keys(sort->keys, sort->spare_keys);
    cub::DoubleBuffer<uint32_t> order(sort->order, sort->spare_order);
    TF_TRY(tf_run_cub(sort, "sorting", error, [&](void *storage, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(storage, bytes, keys, order, static_cast<int>(sort->count),
                                               sort->low_bits, 64, tf_stream(device));
    }));
    if (keys.Current() == sort->keys) /* CUB swaps both buffers together */
        return TF_OK;
    TF_TRY(tf_copy(device, sort->keys, keys.Current(), sort->count * sizeof *sort->keys, error));
    return tf_copy(device, sort->order, order.Current(), sort->count * sizeof *sort->order, error);
}
