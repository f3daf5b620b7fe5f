/* Domain decomposition and migration. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/domain.h"
#include "kernels/physics/gather.h"

tf_status tf_cuda_sample_rows(tf_device *device, const tf_domain_sampling *work, tf_error *error)
{
    return tf_for_each_row<tf_sample_row>(device, work, work->local.count, "sampling the bodies", error);
}

tf_status tf_cuda_list_leavers(tf_device *device, const tf_leaver_list *work, tf_error *error)
{
    return tf_for_each_row<tf_list_if_leaving>(device, work, work->local.count,
                                               "listing the bodies that leave", error);
}

tf_status tf_cuda_merge_rows(tf_device *device, const tf_gather *work, tf_error *error)
{
    TF_TRY(tf_cuda_gather(device, work, error));
    return tf_copy(device, const_cast<void *>(work->from), work->to, size_t{work->count} * work->row_bytes,
                   error);
}

tf_status tf_cuda_merge_order(tf_device *device, const tf_merge_order *work, tf_error *error)
{
    TF_TRY(tf_for_each_row<tf_order_staying_row>(device, work, work->local.count, "merging rows", error));
    return tf_for_each_row<tf_order_arriving_row>(device, work, work->arriving, "merging rows", error);
}
