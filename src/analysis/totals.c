#include "src/analysis/totals.h"

#include <stdlib.h>
#include <string.h>

tf_status tf_sum_totals(tf_device *device, const tf_totals_sum *request, tf_totals *totals, tf_error *error)
{
    tf_totals parts[TF_TOTAL_PARTS];
    TF_TRY(device->kernels->sum_totals(device, request, error));
    TF_TRY(tf_download(device, parts, request->parts, sizeof parts, error));
    *totals = (tf_totals){{0}};
    for (int part = 0; part < TF_TOTAL_PARTS; part++)
        for (int k = 0; k < TF_TOTALS; k++)
            totals->sum[k] += parts[part].sum[k];
    return tf_comm_sum_reals(device->comm, totals->sum, TF_TOTALS, error);
}

tf_weight tf_in_tallies(tf_weight weight, double total)
{
    const double scale = total > 0 ? TF_WHOLE_TALLY / total : 0;
    return (tf_weight){weight.per_mass * scale, weight.each * scale};
}

tf_status tf_shells_declare(tf_shells *shells, tf_arena *arena, tf_error *error)
{
    TF_DECLARE(arena, "shells", TF_SCRATCH, shells->on_device, TF_SHELLS);
    shells->on_host = malloc(TF_SHELLS * sizeof *shells->on_host);
    return shells->on_host ? TF_OK : TF_OUT_OF_MEMORY(error);
}

void tf_shells_free(tf_shells *shells)
{
    free(shells->on_host);
}

tf_status tf_shells_count(tf_shells *shells, tf_device *device, const tf_weighted_bodies *sets, size_t count,
                          tf_error *error)
{
    const size_t bytes = TF_SHELLS * sizeof *shells->on_host;
    TF_TRY(tf_fill(device, shells->on_device, 0, bytes, error));
    for (size_t k = 0; k < count; k++)
        TF_TRY(device->kernels->count_shells(device, &(tf_shell_count){sets[k], shells->on_device}, error));
    TF_TRY(tf_download(device, shells->on_host, shells->on_device, bytes, error));
    TF_TRY(tf_comm_allreduce(device->comm, TF_SUM, (int64_t *)shells->on_host, TF_SHELLS, error));
    for (size_t shell = 1; shell < TF_SHELLS; shell++)
        shells->on_host[shell] += shells->on_host[shell - 1];
    return TF_OK;
}

static double inner_radius(uint32_t shell)
{
    const uint32_t bits = shell << TF_SHELL_SHIFT;
    float radius = 0;
    memcpy(&radius, &bits, sizeof radius);
    return radius;
}

double tf_shells_radius(const tf_shells *shells, double share)
{
    const tf_tally *enclosed = shells->on_host;
    const double wanted = share * (double)enclosed[TF_SHELLS - 1];
    uint32_t shell = 0;
    while ((double)enclosed[shell] < wanted)
        shell++;
    if (shell == 0)
        return 0;
    const double into =
        (wanted - (double)enclosed[shell - 1]) / (double)(enclosed[shell] - enclosed[shell - 1]);
    return inner_radius(shell) + into * (inner_radius(shell + 1) - inner_radius(shell));
}
