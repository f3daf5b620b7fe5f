/* Stands in for the CUDA back end in a build without it. */
#include "kernels/physics/kernels.h"

tf_status tf_cuda_open(int number, tf_device **device, tf_error *error)
{
    return TF_FAIL(error, "this treefall was built without CUDA");
}

int tf_cuda_current(void)
{
    return -1;
}

void tf_cuda_make_current(int number)
{
}

int tf_cuda_holder(const void *memory)
{
    return TF_HOST_MEMORY;
}

tf_status tf_cuda_await_all(tf_error *error)
{
    return TF_OK;
}
