/* What a team needs of MPI. A failure here ends the whole job, so nothing returns a status. */
#ifndef TF_BASE_TRANSPORT_H
#define TF_BASE_TRANSPORT_H

#include "src/base/team.h"

typedef struct tf_transport {
    void (*reduce)(tf_reduction how, int64_t *values, size_t count);
    void (*broadcast)(int from, void *data, size_t bytes);
    void (*gather)(const void *own, size_t bytes, void *all);
    void (*swap)(const void *out, size_t bytes, void *in);
    void (*send)(tf_team *team, const tf_route *route, size_t row_bytes, const char *from, char *to);
    void (*wait)(tf_team *team);
    void (*close)(tf_team *team);
} tf_transport;

/* Starts MPI, and sets the transport and what the team knows of itself. */
void tf_start_mpi(tf_team *team);

#endif
