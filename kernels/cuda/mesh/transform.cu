/* A mesh's transform by cuFFT. That library is loaded when it is first needed, so that the program starts,
 * and runs isolated systems, where the toolkit is not installed. */
#include <cufft.h>
#include <dlfcn.h>
#include <memory>
#include <new>

#include "kernels/cuda/device.cuh"
#include "kernels/physics/mesh/mesh.h"

#define TEXT_(value) #value
#define TEXT(value) TEXT_(value)
#define LIBRARY "libcufft.so." TEXT(CUFFT_VER_MAJOR)
#define CALL(name, ...) reinterpret_cast<decltype(&name)>(dlsym(library, #name))(__VA_ARGS__)

namespace
{
/* For one size of mesh. The library stays loaded. */
struct plans {
    void *const library;
    const uint32_t cells;
    cufftHandle handles[2] = {}; /* back and forward */
    size_t workspace_bytes = 0;
    int created = 0;

    ~plans()
    {
        while (created > 0)
            CALL(cufftDestroy, handles[--created]);
    }

    cufftResult add(cufftType type, cudaStream_t stream)
    {
        long long sides[] = {cells, cells, cells};
        size_t bytes = 0;
        cufftResult result = CALL(cufftCreate, &handles[created]);
        if (result != CUFFT_SUCCESS)
            return result;
        const cufftHandle handle = handles[created++];
        result = CALL(cufftSetAutoAllocation, handle, 0);
        if (result != CUFFT_SUCCESS)
            return result;
        result = CALL(cufftMakePlanMany64, handle, 3, sides, nullptr, 1, 0, nullptr, 1, 0, type, 1, &bytes);
        workspace_bytes = TF_MAX(workspace_bytes, bytes);
        return result == CUFFT_SUCCESS ? CALL(cufftSetStream, handle, stream) : result;
    }

    cufftResult run(const tf_transform &work) const
    {
        const cufftHandle handle = handles[work.is_forward];
        auto *waves = reinterpret_cast<cufftComplex *>(work.mesh.values);
        if (const cufftResult result = CALL(cufftSetWorkArea, handle, work.workspace);
            result != CUFFT_SUCCESS)
            return result;
        return work.is_forward ? CALL(cufftExecR2C, handle, work.mesh.values, waves)
                               : CALL(cufftExecC2R, handle, waves, work.mesh.values);
    }
};

tf_status check(cufftResult result, uint32_t cells, tf_error *error)
{
    return result == CUFFT_SUCCESS ? TF_OK
                                   : TF_FAIL(error, "cuFFT failed on a mesh of %u^3 cells, with error %d",
                                             cells, static_cast<int>(result));
}

tf_status make_plans(tf_cuda_device *gpu, uint32_t cells, tf_error *error)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library)
        return TF_FAIL(error, "a periodic box on a GPU needs cuFFT, of the CUDA toolkit: %s", dlerror());
    std::unique_ptr<plans> made(new (std::nothrow) plans{library, cells});
    if (!made)
        return TF_OUT_OF_MEMORY(error);
    TF_TRY(check(made->add(CUFFT_C2R, gpu->stream), cells, error));
    TF_TRY(check(made->add(CUFFT_R2C, gpu->stream), cells, error));
    TF_TRY(gpu->base.ops->synchronize(&gpu->base, error)); /* the earlier plans may be in use */
    delete static_cast<plans *>(gpu->plans);
    gpu->plans = made.release();
    gpu->free_plans = [](void *own) { delete static_cast<plans *>(own); };
    return TF_OK;
}

} // namespace

tf_status tf_cuda_transform(tf_device *device, const tf_transform *work, tf_error *error)
{
    tf_cuda_device *gpu = tf_cuda(device);
    const uint32_t cells = work->mesh.cells;
    if (!gpu->plans || static_cast<const plans *>(gpu->plans)->cells != cells)
        TF_TRY(make_plans(gpu, cells, error));
    const auto *made = static_cast<const plans *>(gpu->plans);
    if (made->workspace_bytes > work->workspace_bytes)
        return TF_FAIL(error, "a mesh of %u^3 cells takes %zu bytes of workspace, and only %zu are set aside",
                       cells, made->workspace_bytes, work->workspace_bytes);
    return check(made->run(*work), cells, error);
}
