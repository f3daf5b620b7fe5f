/* The only file that knows MPI. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include "src/comm/comm.h"

typedef struct connection {
    tf_transport base;
    int pending;
    MPI_Request requests[];
} connection;

static void allreduce(tf_reduction how, int64_t *values, size_t count)
{
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T,
                  how == TF_SUM       ? MPI_SUM
                  : how == TF_MINIMUM ? MPI_MIN
                                      : MPI_MAX,
                  MPI_COMM_WORLD);
}

static void broadcast(int from, void *data, size_t bytes)
{
    MPI_Bcast(data, (int)bytes, MPI_BYTE, from, MPI_COMM_WORLD);
}

static void allgather(const void *own, size_t bytes, void *all)
{
    MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void alltoall(const void *out, size_t bytes, void *in)
{
    MPI_Alltoall(out, (int)bytes, MPI_BYTE, in, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
}

/* MPI counts in 32 bits, which hold a rank's rows but not their bytes. */
static void send_rows(tf_comm *comm, const tf_route *route, size_t row_bytes, const char *from, char *to)
{
    connection *self = (connection *)comm->transport;
    MPI_Datatype row = MPI_DATATYPE_NULL;
    MPI_Type_contiguous((int)row_bytes, MPI_BYTE, &row);
    MPI_Type_commit(&row);
    for (int distance = 1; distance < comm->size; distance++) {
        const int source = (comm->rank + comm->size - distance) % comm->size,
                  target = (comm->rank + distance) % comm->size;
        const size_t *in = &route->in[source], *out = &route->out[target];
        if (in[1] > in[0])
            MPI_Irecv(to + in[0] * row_bytes, (int)(in[1] - in[0]), row, source, 0, MPI_COMM_WORLD,
                      &self->requests[self->pending++]);
        if (out[1] > out[0])
            MPI_Isend(from + out[0] * row_bytes, (int)(out[1] - out[0]), row, target, 0, MPI_COMM_WORLD,
                      &self->requests[self->pending++]);
    }
    MPI_Type_free(&row);
}

static void wait_for_rows(tf_comm *comm)
{
    connection *self = (connection *)comm->transport;
    while (self->pending > 0)
        MPI_Wait(&self->requests[--self->pending], MPI_STATUS_IGNORE);
}

static void close_connection(tf_comm *comm)
{
    free(comm->transport);
    MPI_Finalize();
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && strcmp(value, "1") == 0;
}

#if defined(OPEN_MPI) && defined(MPIX_CUDA_AWARE_SUPPORT)
/* Open MPI 4 claims the support that it was built with, even where that is switched off, as in conda's. */
static bool is_switched_off(void)
{
    int threading = 0, index = 0, count = 0;
    long long value = 0; /* wide enough for a bool or an int */
    MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
    MPI_T_init_thread(MPI_THREAD_FUNNELED, &threading);
    const bool has_switch = MPI_T_cvar_get_index("opal_cuda_support", &index) == MPI_SUCCESS;
    if (has_switch && MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) == MPI_SUCCESS) {
        MPI_T_cvar_read(handle, &value);
        MPI_T_cvar_handle_free(&handle);
    }
    MPI_T_finalize();
    return has_switch && value == 0;
}
#endif

/* Open MPI can be asked, and its answer is final. Cray's MPICH and MVAPICH take device memory only if they
 * are told to. */
static bool is_cuda_aware(void)
{
#if defined(OPEN_MPI) && defined(MPIX_CUDA_AWARE_SUPPORT)
    return MPIX_Query_cuda_support() && !is_switched_off();
#elif defined(OPEN_MPI)
    return false;
#else
    return is_set("MPICH_GPU_SUPPORT_ENABLED") || is_set("MV2_USE_CUDA");
#endif
}

void tf_start_mpi(tf_comm *comm)
{
    int threading = 0;
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &comm->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &comm->size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &comm->node_rank);
    MPI_Comm_size(node, &comm->node_size);
    MPI_Comm_free(&node);
    comm->takes_device_memory =
        getenv("TREEFALL_CUDA_AWARE") ? is_set("TREEFALL_CUDA_AWARE") : is_cuda_aware();

    /* Without its requests a rank can take no part, not even in an orderly end. */
    connection *self = malloc(sizeof *self + (size_t)comm->size * 2 * TF_MAX_TRANSFERS * sizeof(MPI_Request));
    if (self)
        *self = (connection){
            {allreduce, broadcast, allgather, alltoall, send_rows, wait_for_rows, close_connection}};
    else
        MPI_Abort(MPI_COMM_WORLD, TF_FAILED);
    comm->transport = (tf_transport *)self;
}
