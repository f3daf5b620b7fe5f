/* What a communicator needs of MPI. A failure here ends the whole job, so nothing returns a status. */
#ifndef TF_COMM_TRANSPORT_H
#define TF_COMM_TRANSPORT_H

#include "src/comm/comm.h"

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
