#include "src/engine/backend.h"

#include <stdlib.h>

#include "kernels/cpu/cpu.h"
#include "kernels/cuda/cuda.h"

static bool slurm_gave_a_gpu(void)
{
    static const char *const lists[] = {"SLURM_JOB_GPUS", "SLURM_STEP_GPUS"};
    for (size_t i = 0; i < TF_COUNT(lists); i++) {
        const char *list = getenv(lists[i]);
        if (list && *list)
            return true;
    }
    const char *count = getenv("SLURM_GPUS_ON_NODE");
    return count && strtol(count, NULL, 10) > 0;
}

tf_status tf_open_device(tf_backend backend, int threads, const tf_log *log, tf_device **device,
                         tf_error *error)
{
    tf_error no_gpu = {""};
    if (backend != TF_BACKEND_CPU && tf_cuda_open(device, &no_gpu) == TF_OK) {
        tf_say(log, TF_NOTE, "running on the %s", (*device)->name);
        return TF_OK;
    }
    if (backend == TF_BACKEND_CUDA)
        return TF_REFUSE(error, "--backend cuda needs a usable GPU, but %s", no_gpu.message);
    if (backend == TF_BACKEND_AUTO && slurm_gave_a_gpu())
        return TF_FAIL(
            error,
            "this Slurm job was given a GPU, but %s. To run on the CPU all the same, pass --backend cpu",
            no_gpu.message);
    TF_TRY(tf_cpu_open(threads, device, error));
    tf_say(log, TF_NOTE, "running on the %s%s%s", (*device)->name, *no_gpu.message ? ", since " : "",
           no_gpu.message);
    return TF_OK;
}
