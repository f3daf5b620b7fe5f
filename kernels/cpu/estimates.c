/* The histograms of the walk's error estimates. */
#include "kernels/physics/estimates.h"

#include "kernels/cpu/internal.h"

tf_status tf_cpu_count_estimates(tf_device *device, const tf_estimate_histogram *histogram, tf_error *error)
{
#pragma omp parallel for num_threads(tf_threads_for(device, histogram->targets.count))
    for (size_t k = 0; k < histogram->targets.count; k++)
        tf_count_estimate(histogram, k);
    return TF_OK;
}
