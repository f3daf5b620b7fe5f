/* The files that a run starts from. */
#include <stdio.h>

#include "src/engine/run.h"

tf_status tf_run_watch_input(tf_run *run, const tf_stage *stage, const char *path, int64_t *fingerprint,
                             tf_error *error)
{
    const tf_location location = tf_location_of(&stage->section, "file");
    const char *directory = run->directory.path.text;
    if (run->directory.holds_run && !run->checkpoints.is_resuming && tf_lies_within(path, directory))
        return TF_REFUSE_AT(
            location, error,
            "%s lies in the run directory, which a new start empties: choose another --output", path);
    /* A check stays quick, and one rank reads for all. */
    const int64_t present = *fingerprint = run->device && tf_rank(run->comm) == 0 ? tf_fingerprint(path) : 0;
    char name[32];
    snprintf(name, sizeof name, "fingerprint_%td", stage - run->pipeline->stages);
    TF_KEEP(run, stage->kind->name, name, *fingerprint);
    if (present == 0 || present == *fingerprint)
        return TF_OK;
    return TF_REFUSE_AT(location, error,
                        "%s has changed since the run in %s started from it. Pass --fresh to start anew, or "
                        "move the file away to go on without it",
                        path, directory);
}
