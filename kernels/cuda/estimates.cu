/* The histograms of the walk's error estimates. */
#include "kernels/cuda/device.cuh"
#include "kernels/physics/estimates.h"

tf_status tf_cuda_count_estimates(tf_device *device, const tf_estimate_histogram *histogram, tf_error *error)
{
    return tf_for_each_row<tf_count_estimate>(device, histogram, histogram->targets.count,
                                              "counting the error estimates", error);
}
