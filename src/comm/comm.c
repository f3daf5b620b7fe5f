#include "src/comm/comm.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config.h"

enum { REALS_AT_ONCE = 512 };

/* What a rank is about to do. */
enum { CONCLUDE, BARRIER, ALLREDUCE, BROADCAST, ALLGATHER, ALLTOALL, SEND, PURPOSES };

enum { UNTOLD = -1 };

/* In `srun -n 4 --pty bash` the shell is one of four tasks, and what is typed there inherits their variables.
 * The tasks of a further srun have no terminal, and mpirun and its like leave variables of their own. */
static bool is_typed_in_a_task(void)
{
    const char *task = getenv("SLURM_TASK_PID");
    if (!getenv("SLURM_PTY_PORT") || (task && strtol(task, NULL, 10) == getpid()) ||
        getenv("OMPI_COMM_WORLD_SIZE") || getenv("MPI_LOCALNRANKS") || getenv("MV2_COMM_WORLD_SIZE") ||
        getenv("PALS_RANKID"))
        return false;
    const int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}

/* Open MPI's mpirun, MPICH's mpiexec, MVAPICH and srun give the count; other launchers only a rank. */
static long launched_processes(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE",
                                        "SLURM_STEP_NUM_TASKS"};
    if (is_typed_in_a_task())
        return 1;
    for (size_t k = 0; k < TF_COUNT(names); k++) {
        const char *count = getenv(names[k]);
        if (count)
            return strtol(count, NULL, 10);
    }
    return getenv("PMIX_RANK") || getenv("PMI_RANK") || getenv("PALS_RANKID") ? UNTOLD : 1;
}

tf_status tf_comm_open(tf_comm **comm, const tf_log *log, tf_error *error)
{
    const long processes = launched_processes();
    *comm = NULL;
    if (processes <= 1 && processes != UNTOLD)
        return TF_OK;
#ifdef TF_HAVE_MPI
    tf_comm *self = *comm = calloc(1, sizeof *self);
    if (!self)
        return TF_OUT_OF_MEMORY(error);
    tf_start_mpi(self);
    const char *task = getenv("SLURM_PROCID");
    const bool has_the_terminal =
        getenv("SLURM_PTY_PORT") && (!task || strcmp(task, "0") == 0) && !getenv("OMPI_COMM_WORLD_SIZE");
    if (self->size == 1 && (processes == UNTOLD || has_the_terminal)) {
        tf_comm_close(self);
        *comm = NULL;
        return TF_OK;
    }
    if (self->size == 1)
        return TF_REFUSE(error,
                         "%ld processes were started, but MPI does not join them. Use the mpirun of the MPI "
                         "that treefall was built with, or srun --mpi=pmix",
                         processes);
    if (self->size > TF_MAX_RANKS)
        return TF_REFUSE(error, "%d ranks were started, and the limit is %d", self->size, TF_MAX_RANKS);
    self->reals = malloc((size_t)self->size * REALS_AT_ONCE * sizeof *self->reals);
    return self->reals ? TF_OK : TF_OUT_OF_MEMORY(error);
#else
    tf_say(log, TF_WARNING,
           "this treefall was built without MPI, so each process of a launch is a run of its own. To share "
           "one, configure it --with-mpi");
    return TF_OK;
#endif
}

void tf_comm_close(tf_comm *comm)
{
    if (!comm)
        return;
    comm->transport->close(comm);
    free(comm->reals);
    free(comm);
}

/* A fault of the input is the same on any rank, but one of a machine needs its name. */
static void adopt_failure(tf_comm *comm, int rank, bool is_everywhere, tf_status status,
                          const tf_error *error)
{
    comm->status = status;
    if (rank == comm->rank) {
        char host[256] = "";
        gethostname(host, sizeof host - 1);
        comm->error = *error;
        if (status == TF_FAILED && !is_everywhere)
            comm->status = tf_in_context(status, &comm->error, "rank %d, on %s", rank, host);
    }
    comm->transport->broadcast(rank, &comm->status, sizeof comm->status);
    comm->transport->broadcast(rank, &comm->error, sizeof comm->error);
}

/* Ranks that differ in their purpose have a bug, which this turns from a hang into an error. */
static tf_status agree(tf_comm *comm, size_t purpose, tf_status status, tf_error *error)
{
    if (comm->status == TF_OK) {
        int64_t least[] = {status == TF_OK ? comm->size : comm->rank, status != TF_OK, (int64_t)purpose,
                           -(int64_t)purpose};
        comm->transport->allreduce(TF_MINIMUM, least, TF_COUNT(least));
        if (least[0] < comm->size)
            adopt_failure(comm, (int)least[0], least[1], status, error);
        else if (least[2] != -least[3])
            comm->status = TF_FAIL(&comm->error, "the ranks are out of step, which is a bug in treefall");
    }
    if (comm->status != TF_OK)
        *error = comm->error;
    return comm->status;
}

static tf_status agree_on(tf_comm *comm, int purpose, size_t size, tf_error *error)
{
    return agree(comm, size * PURPOSES + (size_t)purpose, TF_OK, error);
}

tf_status tf_comm_conclude(tf_comm *comm, tf_status status, tf_error *error)
{
    if (!comm)
        return status;
    tf_comm_wait(comm);
    const tf_status agreed = agree(comm, CONCLUDE, status == TF_STOPPED ? TF_OK : status, error);
    comm->status = TF_OK;
    return agreed == TF_OK ? status : agreed;
}

tf_status tf_comm_barrier(tf_comm *comm, tf_error *error)
{
    return comm ? agree_on(comm, BARRIER, 0, error) : TF_OK;
}

tf_status tf_comm_allreduce(tf_comm *comm, tf_reduction how, int64_t *values, size_t count, tf_error *error)
{
    if (!comm)
        return TF_OK;
    TF_TRY(agree_on(comm, ALLREDUCE, count, error));
    comm->transport->allreduce(how, values, count);
    return TF_OK;
}

tf_status tf_comm_sum_reals(tf_comm *comm, double *values, size_t count, tf_error *error)
{
    for (size_t first = 0; comm && first < count; first += REALS_AT_ONCE) {
        const size_t some = tf_overlap((tf_window){first, REALS_AT_ONCE}, (tf_window){0, count}).count;
        TF_TRY(tf_comm_allgather(comm, values + first, some * sizeof *values, comm->reals, error));
        memcpy(values + first, comm->reals, some * sizeof *values);
        for (size_t k = some; k < some * (size_t)comm->size; k++)
            values[first + k % some] += comm->reals[k];
    }
    return TF_OK;
}

tf_status tf_comm_broadcast(tf_comm *comm, int from, void *data, size_t bytes, tf_error *error)
{
    if (!comm)
        return TF_OK;
    TF_TRY(agree_on(comm, BROADCAST, bytes, error));
    comm->transport->broadcast(from, data, bytes);
    return TF_OK;
}

static tf_status gather_or_exchange(tf_comm *comm, int purpose, const void *from, size_t bytes, void *to,
                                    tf_error *error)
{
    if (!comm) {
        memcpy(to, from, bytes);
        return TF_OK;
    }
    TF_TRY(agree_on(comm, purpose, bytes, error));
    (purpose == ALLGATHER ? comm->transport->allgather : comm->transport->alltoall)(from, bytes, to);
    comm->bytes_received += (int64_t)bytes * (comm->size - 1);
    return TF_OK;
}

tf_status tf_comm_allgather(tf_comm *comm, const void *own, size_t bytes, void *all, tf_error *error)
{
    return gather_or_exchange(comm, ALLGATHER, own, bytes, all, error);
}

tf_status tf_comm_alltoall(tf_comm *comm, const void *out, size_t bytes, void *in, tf_error *error)
{
    return gather_or_exchange(comm, ALLTOALL, out, bytes, in, error);
}

tf_status tf_route_open(tf_route *route, int ranks, tf_error *error)
{
    route->out = calloc(2 * ((size_t)ranks + 1), sizeof *route->out);
    if (!route->out)
        return TF_OUT_OF_MEMORY(error);
    route->in = route->out + ranks + 1;
    return TF_OK;
}

void tf_route_close(tf_route *route)
{
    free(route->out);
    *route = (tf_route){0};
}

tf_status tf_comm_complete_route(tf_comm *comm, tf_route *route, tf_error *error)
{
    const int ranks = tf_ranks(comm);
    size_t counts[ranks];
    for (int rank = 0; rank < ranks; rank++)
        counts[rank] = route->out[rank + 1] - route->out[rank];
    TF_TRY(tf_comm_alltoall(comm, counts, sizeof *counts, route->in + 1, error));
    for (int rank = 0; rank < ranks; rank++)
        route->in[rank + 1] += route->in[rank];
    return TF_OK;
}

tf_status tf_comm_send(tf_comm *comm, const tf_route *route, size_t row_bytes, const void *from, void *to,
                       tf_error *error)
{
    if (!comm)
        return TF_OK;
    TF_TRY(agree_on(comm, SEND, row_bytes, error));
    comm->transport->send(comm, route, row_bytes, from, to);
    const size_t kept = route->in[comm->rank + 1] - route->in[comm->rank];
    comm->bytes_received += (int64_t)((route->in[comm->size] - kept) * row_bytes);
    return TF_OK;
}

void tf_comm_wait(tf_comm *comm)
{
    if (comm)
        comm->transport->wait(comm);
}

tf_status tf_comm_alltoallv(tf_comm *comm, const tf_route *route, size_t row_bytes, const void *from,
                            void *to, tf_error *error)
{
    const size_t *out = &route->out[tf_rank(comm)];
    TF_TRY(tf_comm_send(comm, route, row_bytes, from, to, error));
    if (out[1] > out[0])
        memcpy((char *)to + route->in[tf_rank(comm)] * row_bytes, (const char *)from + out[0] * row_bytes,
               (out[1] - out[0]) * row_bytes);
    tf_comm_wait(comm);
    return TF_OK;
}
