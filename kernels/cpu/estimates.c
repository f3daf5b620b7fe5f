/* The histograms of the walk's error estimates. */
#include "kernels/physics/estimates.h"

#include "kernels/cpu/internal.h"

tf_status tf_cpu_count_estimates(tf_device *device, const tf_estimate_histogram *histogram, tf_error *error)
{
    TF_FOR_EACH_ROW(tf_count_estimate, device, histogram, histogram->targets.count);
    return TF_OK;
}
