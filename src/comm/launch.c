/* Joins the processes that a launcher has started. The shared library leaves this out, and so needs no MPI.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config.h"
#include "src/comm/comm.h"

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
    self->reals = malloc((size_t)self->size * TF_REALS_AT_ONCE * sizeof *self->reals);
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
