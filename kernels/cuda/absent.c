/* Stands in for the CUDA back end in a build without it. */
#include "kernels/physics/kernels.h"

tf_status tf_cuda_open(int number, tf_device **device, tf_error *error)
{
    return TF_FAIL(error, "this treefall was built without CUDA");
}
