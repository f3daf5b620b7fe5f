/* The bare pair loop, against which a benchmark measures the walk. */
#include "kernels/cpu/internal.h"
#include "kernels/physics/gravity/interactions.h"

enum { PACKS = TF_PAIR_LOOP_TILE / TF_LANES };

static void sum_tile(const tf_body *bodies, uint32_t count, uint32_t first_target, tf_force *force)
{
    const tf_softening softening = tf_softening_of(TF_PLUMMER_KERNEL, 1);
    tf_target targets[PACKS] = {0};
    for (uint32_t k = 0; k < TF_PAIR_LOOP_TILE; k++)
        for (int a = 0; a < 3; a++)
            targets[k / TF_LANES].position[a][k % TF_LANES] = (float)bodies[first_target + k].position[a];
    for (uint32_t first = 0; first < count; first += TF_PAIR_LOOP_TILE) {
        float tile[TF_PAIR_LOOP_TILE][4];
        for (uint32_t k = 0; k < TF_PAIR_LOOP_TILE; k++)
            for (int a = 0; a < 4; a++)
                tile[k][a] = (float)(a < 3 ? bodies[first + k].position[a] : bodies[first + k].mass);
        for (int pack = 0; pack < PACKS; pack++) {
            tf_target target = targets[pack];
            for (int k = 0; k < TF_PAIR_LOOP_TILE; k++) {
                const tf_vfloat position[3] = {tf_splat(tile[k][0]), tf_splat(tile[k][1]),
                                               tf_splat(tile[k][2])};
                tf_p2p(&target, TF_PLUMMER_KERNEL, softening, position, tf_splat(tile[k][3]), (tf_mask){0});
            }
            targets[pack] = target;
        }
    }
    for (uint32_t k = 0; k < TF_PAIR_LOOP_TILE; k++) {
        for (int a = 0; a < 3; a++)
            force[first_target + k].acceleration[a] = targets[k / TF_LANES].acceleration[a][k % TF_LANES];
        force[first_target + k].potential = -targets[k / TF_LANES].psi[k % TF_LANES];
    }
}

tf_status TF_FOR_THIS_SIMD(tf_cpu_sum_all_pairs)(tf_device *device, const tf_all_pairs *work, tf_error *error)
{
#pragma omp parallel for schedule(dynamic) num_threads(tf_threads_for(device, work->count))
    for (uint32_t first = 0; first < work->count; first += TF_PAIR_LOOP_TILE)
        sum_tile(work->bodies, work->count, first, work->force);
    return TF_OK;
}
