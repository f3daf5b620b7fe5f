#include "tests/unit/probe.h"

#include "kernels/cuda/device.cuh"

namespace
{
__global__ void probe(const __grid_constant__ tf_walk walk, probe_view *view)
{
    walk.force[threadIdx.x].acceleration[1] = walk.law.G * threadIdx.x;
    if (threadIdx.x == 0)
        *view = {walk.force,      sizeof(tf_walk), sizeof(tf_tree),
                 sizeof(tf_cell), walk.law,        walk.opening.round_off};
}

} // namespace

tf_status probe_walk(tf_device *device, const tf_walk *walk, probe_view *view, tf_error *error)
{
    probe<<<1, walk->targets.count, 0, tf_stream(device)>>>(*walk, view);
    return tf_launched("probing", error);
}
