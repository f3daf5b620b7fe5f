#include "src/device/open.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/physics/kernels.h"
#include "kernels/physics/portable.h"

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

static tf_status open_one(tf_backend backend, int threads, int gpu, const tf_log *log, tf_device **device,
                          tf_error *error)
{
    tf_error no_gpu = {""};
    if (backend != TF_BACKEND_CPU && tf_cuda_open(gpu, device, &no_gpu) == TF_OK) {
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

static tf_status read_few_bodies(tf_device *device, tf_error *error)
{
    const char *text = getenv("TREEFALL_FEW_BODIES");
    if (!text || !*text)
        return TF_OK;
    if (text[strspn(text, "0123456789")] != '\0')
        return TF_REFUSE(error, "TREEFALL_FEW_BODIES=%s: expected a number of bodies", text);
    device->few_bodies = strtoull(text, NULL, 10);
    return TF_OK;
}

/* Ranks that no launcher has bound to cores would each take them all. */
static int fair_threads(const tf_comm *comm)
{
    const int cores = (int)sysconf(_SC_NPROCESSORS_ONLN) / comm->node_size;
    return getenv("OMP_NUM_THREADS") ? omp_get_max_threads()
                                     : TF_MAX(TF_MIN(omp_get_max_threads(), cores), 1);
}

tf_status tf_open_device_at(tf_backend backend, int threads, int gpu, const tf_log *log, tf_device **device,
                            tf_error *error)
{
    if (threads > 0)
        omp_set_num_threads(threads); /* for the host's own loops too */
    TF_TRY(open_one(backend, threads, gpu, log, device, error));
    return read_few_bodies(*device, error);
}

tf_status tf_open_device(tf_backend backend, int threads, tf_comm *comm, const tf_log *log,
                         tf_device **device, tf_error *error)
{
    threads = threads == 0 && comm ? fair_threads(comm) : threads;
    TF_TRY(tf_open_device_at(backend, threads, comm ? comm->node_rank : 0, log, device, error));
    if (!comm)
        return TF_OK;
    (*device)->comm = comm;
    int64_t gpus = (*device)->backend == TF_BACKEND_CUDA;
    TF_TRY(tf_comm_allreduce(comm, TF_SUM, &gpus, 1, error));
    if (gpus > 0 && gpus < comm->size)
        return TF_FAIL(error, "only %d of the %d ranks have a GPU. Give each one, or pass --backend cpu",
                       (int)gpus, comm->size);
    tf_say(log, TF_NOTE, "%d ranks share the run, %d of them on this node%s", comm->size, comm->node_size,
           gpus == 0                   ? ""
           : comm->takes_device_memory ? "; MPI is CUDA-aware"
                                       : "; MPI goes through pinned memory");
    return TF_OK;
}
