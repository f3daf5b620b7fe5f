/* The haloes stage: the groups of friends of friends in a cosmological box. The bodies go to the host of rank
 * 0 in the order of files, its device links them, and the writer thread makes the catalogue. */
#include <stdlib.h>

#include "src/engine/sequence.h"
#include "src/io/snapshots/catalogue.h"
#include "src/nbody/universe.h"

enum { COLUMNS = TF_IDS + 1, ROW_BYTES = sizeof(tf_body) + 3 * sizeof(double) + sizeof(int64_t) };

typedef struct haloes {
    tf_schedule when;
    double linking_length;
    int64_t min_bodies, type;

    tf_window rows;
    tf_friend_finder finder;
    tf_sequence files;
    tf_route route; /* these two are for several ranks */
    char *gathered;

    /* The writer's, while a catalogue is pending. */
    tf_particles bodies;
    const uint32_t *roots;
    tf_catalogue catalogue;
} haloes;

static const tf_option options[] = {
    TF_SCHEDULE(haloes, true, "catalogues", TF_AT_BOTH_ENDS),
    {TF_REAL(haloes, linking_length, TF_PURE), .default_text = "0.2", .is_positive = true, .min = 0, .max = 1,
     .help = "Friends are within so many mean spacings: those that bodies of their mean mass would have."},
    {TF_INTEGER(haloes, min_bodies), .default_text = "32", .min = 2, .max = INFINITY,
     .help = "A group with fewer is left out."},
    {TF_INTEGER(haloes, type), .default_text = "1", .min = 1, .max = TF_TYPES - 1,
     .help = "The particle type whose bodies are linked."},
    {0},
};

static tf_status write_catalogue(void *context, const char *path, tf_error *error)
{
    const haloes *self = context;
    tf_group_list list = {0};
    tf_status status = tf_list_friend_groups(&list, self->bodies, self->roots, (size_t)self->min_bodies,
                                             self->catalogue.universe->box, error);
    if (status == TF_OK)
        status = tf_write_catalogue(path, &self->catalogue, &list, error);
    tf_group_list_free(&list);
    return status;
}

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    return tf_require_universe(run, stage, error);
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    haloes *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    self->rows = tf_window_of_type(nbody->count_of_type, (int)self->type);
    const size_t count = self->rows.count, share = count / (size_t)run->ranks + 1;
    if (count == 0 || (double)count > TF_MAX_BODIES)
        return tf_blame(TF_REFUSE(error, "the run has %zu bodies of this type, and it takes from 1 to %.0f",
                                  count, TF_MAX_BODIES),
                        &stage->section, "type", error);
    tf_friends_declare(&self->finder, (uint32_t)count, nbody->universe.box, &run->arena);
    run->host_bytes += count * (TF_GROUP_LIST_BYTES + (run->ranks > 1 ? ROW_BYTES : 0));
    self->catalogue =
        (tf_catalogue){.type = (int)self->type, .universe = &nbody->universe, .units = &run->pipeline->units};
    self->files = (tf_sequence){.names = {"haloes_", ".hdf5"},
                                .counted = "catalogues",
                                .when = self->when,
                                .staging_bytes = share * ROW_BYTES + count * sizeof *self->roots,
                                .file_bytes = count * sizeof(int64_t) / 2,
                                .write = write_catalogue,
                                .context = self};
    return tf_sequence_plan(&self->files, stage, run, error);
}

static tf_status start(tf_stage *stage, tf_run *run, tf_error *error)
{
    haloes *self = stage->section.values;
    if (!run->comm)
        return TF_OK;
    TF_TRY(tf_route_open(&self->route, run->ranks, error));
    for (int rank = 0; rank < run->ranks; rank++)
        self->route.out[rank + 1] = tf_own_share(run->comm, self->rows.count).count;
    TF_TRY(tf_comm_complete_route(run->comm, &self->route, error));
    self->gathered = malloc(self->route.in[run->ranks] * ROW_BYTES + 1);
    return self->gathered ? TF_OK : TF_OUT_OF_MEMORY(error);
}

static tf_status gather(haloes *self, tf_run *run, tf_error *error)
{
    const tf_column *columns = run->store.columns.at;
    void *copies[COLUMNS];
    for (int c = 0; c < COLUMNS; c++) {
        copies[c] = tf_sequence_next(&self->files);
        TF_TRY(tf_sequence_copy_rows(&self->files, &columns[c], self->rows, error));
    }
    TF_TRY(run->device->ops->await_staging(run->device, &self->files.staging, error));
    char *to = self->gathered;
    for (int c = 0; run->comm && c < COLUMNS; c++) {
        TF_TRY(
            tf_comm_alltoallv(run->comm, &self->route, tf_column_bytes(&columns[c]), copies[c], to, error));
        copies[c] = to;
        to += self->route.in[run->ranks] * tf_column_bytes(&columns[c]);
    }
    self->bodies = (tf_particles){self->rows.count, copies[TF_BODIES], copies[TF_VELOCITIES], copies[TF_IDS]};
    return TF_OK;
}

/* That of bodies of this type's mean mass, if they made up the whole box. Tracers do not count. */
static double mean_spacing(const haloes *self, const tf_nbody *nbody)
{
    double mass = 0, count = 0;
    for (size_t row = 0; row < self->rows.count; row++) {
        mass += self->bodies.bodies[row].mass;
        count += self->bodies.bodies[row].mass > 0;
    }
    const bool has_all_mass = self->rows.count == (size_t)nbody->total;
    return count > 0 ? nbody->universe.box / cbrt(count * (has_all_mass ? 1 : nbody->mass / mass))
                     : nbody->universe.box / cbrt((double)self->rows.count);
}

static bool is_due(const tf_stage *stage, const tf_run *run)
{
    return tf_clock_is_due(&run->clock, ((const haloes *)stage->section.values)->when);
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    haloes *self = stage->section.values;
    if (!is_due(stage, run))
        return TF_OK;
    TF_TRY(tf_sequence_begin(&self->files, error));
    TF_TRY(gather(self, run, error));
    if (tf_rank(run->comm) == 0) {
        self->catalogue.time = tf_clock_time(&run->clock);
        self->catalogue.provenance = tf_run_provenance(run);
        self->catalogue.linking_length = self->linking_length * mean_spacing(self, run->state);
        TF_TRY(tf_link_all_friends(&self->finder, self->bodies, self->catalogue.linking_length, error));
        self->roots = tf_sequence_next(&self->files);
        TF_TRY(tf_sequence_copy(&self->files, self->finder.roots, self->rows.count * sizeof *self->roots,
                                error));
    }
    tf_sequence_submit(&self->files);
    return TF_OK;
}

static void release(tf_stage *stage, tf_run *run)
{
    haloes *self = stage->section.values;
    tf_route_close(&self->route);
    free(self->gathered);
}

const tf_stage_kind tf_haloes_stage = {
    .name = "haloes",
    .help = "Writes the groups of friends of friends in a cosmological box, as haloes_0000.hdf5 and on.",
    .options = options,
    .size = sizeof(haloes),
    .only_observes = true,
    .reads = {TF_USE_BODIES},
    .follows = {TF_USE_VELOCITIES},
    .configure = configure,
    .plan = plan,
    .start = start,
    .step = step,
    .looks = is_due,
    .release = release,
};
