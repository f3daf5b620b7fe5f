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

tf_status tf_cuda_sort(tf_device *device, const tf_tree *tree, tf_error *error)
{
    cub::DoubleBuffer<uint64_t> keys(tree->keys, tree->spare_keys);
    cub::DoubleBuffer<uint32_t> order(tree->order, tree->spare_order);
    TF_TRY(tf_run_cub(tree, "sorting", error, [&](void *storage, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(storage, bytes, keys, order, static_cast<int>(tree->count), 0,
                                               63, tf_stream(device));
    }));
    TF_TRY(bring_home(device, tree->keys, keys.Current(), tree->count, error));
    return bring_home(device, tree->order, order.Current(), tree->count, error);
}
