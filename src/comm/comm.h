/* The communicator: the processes that share one run, and all that passes between them. NULL stands for a
 * process on its own.
 *
 * Every function that returns a status is collective: all ranks call it, in the same order, from their main
 * threads. Each begins by asking whether any rank has failed. A rank that fails just returns, up to
 * tf_comm_conclude, and answers there. So a failure ends the next collective call of every other rank, and
 * none waits for a rank that has left. */
#ifndef TF_COMM_COMM_H
#define TF_COMM_COMM_H

#include <stdbool.h>
#include <stdint.h>

#include "src/base/array.h"
#include "src/base/log.h"

enum { TF_MAX_RANKS = 4096, TF_REALS_AT_ONCE = 512 };

typedef struct tf_comm {
    int rank, size;
    int node_rank, node_size; /* among the ranks on this machine */
    bool takes_device_memory; /* its MPI is CUDA-aware */
    int64_t bytes_received;   /* from other ranks, in any collective call but a reduction */

    struct tf_transport *transport;
    double *reals;    /* room for ordered sums: TF_REALS_AT_ONCE for each rank */
    tf_status status; /* of a failure that all ranks know of, and have yet to conclude */
    tf_error error;
} tf_comm;

static inline int tf_rank(const tf_comm *comm)
{
    return comm ? comm->rank : 0;
}

static inline int tf_ranks(const tf_comm *comm)
{
    return comm ? comm->size : 1;
}

static inline tf_window tf_own_share(const tf_comm *comm, size_t rows)
{
    return tf_share(rows, tf_rank(comm), tf_ranks(comm));
}

/* Leaves NULL unless a launcher has started several processes. Only then does it start MPI, or if the
 * launcher does not say how many. */
TF_STATUS tf_comm_open(tf_comm **comm, const tf_log *log, tf_error *error);
void tf_comm_close(tf_comm *comm);

/* Gives all ranks one status and one message: those of the lowest rank that has failed. No transfer is under
 * way afterwards, and the communicator can be used again. */
TF_STATUS tf_comm_conclude(tf_comm *comm, tf_status status, tf_error *error);

TF_STATUS tf_comm_barrier(tf_comm *comm, tf_error *error);

typedef enum tf_reduction { TF_SUM, TF_MINIMUM, TF_MAXIMUM } tf_reduction;
TF_STATUS tf_comm_allreduce(tf_comm *comm, tf_reduction how, int64_t *values, size_t count, tf_error *error);

/* In order of rank, so that the bits repeat. */
TF_STATUS tf_comm_sum_reals(tf_comm *comm, double *values, size_t count, tf_error *error);

TF_STATUS tf_comm_broadcast(tf_comm *comm, int from, void *data, size_t bytes, tf_error *error);

/* `all` gets each rank's `bytes` in turn. */
TF_STATUS tf_comm_allgather(tf_comm *comm, const void *own, size_t bytes, void *all, tf_error *error);

/* Both arrays have `bytes` for each rank. */
TF_STATUS tf_comm_alltoall(tf_comm *comm, const void *out, size_t bytes, void *in, tf_error *error);

/* Where the rows for each rank begin, and where those from each will. One more entry ends each list. */
typedef struct tf_route {
    size_t *out, *in;
} tf_route;

TF_STATUS tf_route_open(tf_route *route, int ranks, tf_error *error);
void tf_route_close(tf_route *route);

/* Sets `in` from every rank's `out`. */
TF_STATUS tf_comm_complete_route(tf_comm *comm, tf_route *route, tf_error *error);

/* Starts sending all rows but those that a rank keeps. Up to TF_MAX_TRANSFERS end with one tf_comm_wait. */
enum { TF_MAX_TRANSFERS = 3 };
TF_STATUS tf_comm_send(tf_comm *comm, const tf_route *route, size_t row_bytes, const void *from, void *to,
                       tf_error *error);
void tf_comm_wait(tf_comm *comm);

/* A whole transfer in host memory, with the rows that a rank keeps. */
TF_STATUS tf_comm_alltoallv(tf_comm *comm, const tf_route *route, size_t row_bytes, const void *from,
                            void *to, tf_error *error);

/* What comm.c needs of mpi.c. A failure there ends the whole job, so nothing returns a status. */
typedef struct tf_transport {
    void (*allreduce)(tf_reduction how, int64_t *values, size_t count);
    void (*broadcast)(int from, void *data, size_t bytes);
    void (*allgather)(const void *own, size_t bytes, void *all);
    void (*alltoall)(const void *out, size_t bytes, void *in);
    void (*send)(tf_comm *comm, const tf_route *route, size_t row_bytes, const char *from, char *to);
    void (*wait)(tf_comm *comm);
    void (*close)(tf_comm *comm);
} tf_transport;

/* Starts MPI, and sets the transport and what the communicator knows of itself. */
void tf_start_mpi(tf_comm *comm);

#endif
