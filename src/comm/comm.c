#include "src/comm/comm.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What a rank is about to do. */
enum { CONCLUDE, BARRIER, ALLREDUCE, BROADCAST, ALLGATHER, ALLTOALL, SEND, PURPOSES };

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
    for (size_t first = 0; comm && first < count; first += TF_REALS_AT_ONCE) {
        const size_t some = tf_overlap((tf_window){first, TF_REALS_AT_ONCE}, (tf_window){0, count}).count;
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
