/* Percentiles of the walk's error estimates, from integer histograms, which no order of counting changes. */
#include "src/gravity/walk.h"

/* The percentile of so many estimates scatters by about 2%. */
static const double counted_bodies = 16384;

/* In octaves above the lowest edge, with a bin's estimates spread evenly over it. */
static double find_percentile(const int64_t counts[TF_ESTIMATE_BINS], bool are_all_active)
{
    int64_t total = 0;
    for (int bin = 0; bin < TF_ESTIMATE_BINS; bin++)
        total += counts[bin];
    /* When only some bodies are active, at least the worst estimate is discarded. */
    double above = fmax(0.01 * (double)total, are_all_active ? 0 : 1);
    for (int bin = TF_ESTIMATE_BINS - 1; bin >= 0; above -= (double)counts[bin--])
        if ((double)counts[bin] > above)
            return (bin + 1 - above / (double)counts[bin]) / TF_BINS_PER_OCTAVE;
    return 0;
}

tf_status tf_find_estimates(const tf_gravity *gravity, const int64_t *bodies, int populations, double scale,
                            double *percentiles, tf_error *error)
{
    tf_device *device = gravity->device;
    const double lowest_edge = scale * exp2(-0.5 * TF_ESTIMATE_BINS / TF_BINS_PER_OCTAVE);
    tf_estimate_histogram histogram = {.targets = gravity->walked,
                                       .of_row = gravity->populations.of_row,
                                       .estimates = gravity->estimates,
                                       .lowest_edge = (float)lowest_edge,
                                       .counts = gravity->histograms};
    for (int p = 0; p < populations; p++)
        histogram.highest_hash[p] =
            (uint32_t)(UINT32_MAX * fmin(counted_bodies / (double)TF_MIN(bodies[p], gravity->active), 1));

    const size_t bins = (size_t)populations * TF_ESTIMATE_BINS;
    uint32_t own[bins];
    int64_t counts[bins];
    TF_TRY(tf_fill(device, histogram.counts, 0, sizeof own, error));
    TF_TRY(device->kernels->count_estimates(device, &histogram, error));
    TF_TRY(tf_download(device, own, histogram.counts, sizeof own, error));
    for (size_t bin = 0; bin < bins; bin++)
        counts[bin] = own[bin];
    TF_TRY(tf_comm_allreduce(device->comm, TF_SUM, counts, bins, error));
    for (int p = 0; p < populations; p++)
        percentiles[p] = lowest_edge * exp2(find_percentile(&counts[(size_t)p * TF_ESTIMATE_BINS],
                                                            gravity->active == gravity->total));
    return TF_OK;
}
