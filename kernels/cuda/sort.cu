/* The sort, alone in its file because it is slow to compile. */
#include <cub/device/device_radix_sort.cuh>

#include "kernels/cuda/device.cuh"

namespace
{

template <typename Value>
tf_status bring_home(tf_device *device, Value *home, const Value *result, size_t count, tf_error *error)
{
    if (result == home)
        return TF_OK;
    return tf_check(
        cudaMemcpyAsync(home, result, count * sizeof(Value), cudaMemcpyDeviceToDevice, tf_stream(device)),
        "sorting", error);
}

} // namespace

tf_status tf_cuda_sort(tf_device *device, const tf_sort *sort, tf_error *error)
{
    cub::DoubleBuffer<uint64_t> keys(sort->keys, sort->spare_keys);
    cub::DoubleBuffer<uint32_t> order(sort->order, sort->spare_order);
    TF_TRY(tf_run_cub(sort, "sorting", error, [&](void *storage, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(storage, bytes, keys, order, static_cast<int>(sort->count), 0,
                                               63, tf_stream(device));
    }));
    TF_TRY(bring_home(device, sort->keys, keys.Current(), sort->count, error));
    return bring_home(device, sort->order, order.Current(), sort->count, error);
}
