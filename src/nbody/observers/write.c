/* The write stage: copies the bodies to the host, and has the writer thread make a snapshot of them. */
#include "src/engine/sequence.h"
#include "src/nbody/force_errors.h"
#include "src/nbody/universe.h"

enum { FLOAT64, FLOAT32 };

typedef struct output {
    tf_schedule when;
    unsigned fields, types;
    int precision;
    int64_t compression;

    int64_t count_of_type[TF_TYPES], share_of_type[TF_TYPES];
    size_t bodies; /* in this rank's share */
    tf_sequence files;

    tf_snapshot snapshot; /* the writer's, while one is pending */
    size_t copied;        /* so many of its columns are copies of the store's */
} output;

static const char *const optional_fields[] = {"acceleration", "potential", "self_potential",
                                              "external_potential", NULL};
static const char *const precisions[] = {[FLOAT64] = "float64", [FLOAT32] = "float32", NULL};

static const tf_option options[] = {
    TF_SCHEDULE(output, true, "snapshots", TF_AT_BOTH_ENDS),
    {TF_CHOICES(output, fields, optional_fields), .may_change = true, .default_text = "[]",
     .help = "What to write besides coordinates, velocities, masses and IDs. The first two include external "
             "fields."},
    {TF_CHOICES(output, types, tf_type_names), .default_text = "[1, 2, 3, 4, 5]",
     .help = "The particle types to write."},
    {TF_CHOICE(output, precision, precisions), .default_text = "float64", .may_change = true,
     .help = "Of coordinates, velocities and masses. Checkpoints keep float64."},
    {TF_INTEGER(output, compression), .default_text = "0", .min = 0, .max = 9, .may_change = true,
     .help = "The level of gzip, which loses nothing. 0 is none, and 1 is the fastest."},
    {0},
};

static const char *also_reads(const tf_stage *stage)
{
    return ((const output *)stage->section.values)->fields ? TF_USE_FORCES : NULL;
}

static tf_status configure(tf_stage *stage, tf_run *run, tf_error *error)
{
    const output *self = stage->section.values;
    tf_nbody *nbody = run->state;
    if (self->precision == FLOAT32)
        nbody->float32_types |= self->types << 1; /* the choices start at type 1 */
    return TF_OK;
}

static size_t least_bytes(const void *context, unsigned form)
{
    const output *self = context;
    return form & (TF_COMPRESSED | TF_IN_PARTS)
               ? 0
               : tf_snapshot_bytes(&self->snapshot, self->count_of_type, form);
}

static void describe(const void *context, const char *file, double time, unsigned form, tf_text *xml)
{
    const output *self = context;
    tf_index_snapshot(xml, &self->snapshot, file, time, self->count_of_type, form);
}

/* NULL if the snapshot has no such column. */
static tf_force *forces_in(const output *self, const char *name)
{
    const tf_column *column = tf_find_column(&self->snapshot.columns, name);
    return column ? column->data : NULL;
}

/* A file has the physical acceleration. A coordinate that float32 would round up to the box goes to 0. */
static void follow_gadget(const output *self)
{
    const tf_snapshot *snapshot = &self->snapshot;
    tf_body *bodies = tf_find_column(&snapshot->columns, "bodies")->data;
    tf_force *own = forces_in(self, TF_SELF_FORCE);
    for (size_t k = 0; own && k < 3 * self->bodies; k++)
        own[k / 3].acceleration[k % 3] /= snapshot->time * snapshot->time;
    for (size_t k = 0; snapshot->form & TF_IN_FLOAT32 && k < 3 * self->bodies; k++)
        if ((float)bodies[k / 3].position[k % 3] >= snapshot->universe->box)
            bodies[k / 3].position[k % 3] = 0;
}

static tf_status write_files(void *context, const char *path, tf_error *error)
{
    output *self = context;
    const tf_force *own = forces_in(self, TF_SELF_FORCE), *external = forces_in(self, TF_EXTERNAL_FORCE);
    tf_force *total = forces_in(self, TF_TOTAL_FORCE);
    for (size_t row = 0; own && external && row < self->bodies; row++) {
        total[row] = own[row];
        tf_add_force(&total[row], &external[row]);
    }
    if (self->snapshot.universe)
        follow_gadget(self);
    self->snapshot.stamp = self->files.stamp;
    return tf_write_snapshot(path, &self->snapshot, error);
}

static tf_status join_parts(void *context, const char *path, tf_error *error)
{
    const output *self = context;
    tf_snapshot whole = self->snapshot;
    whole.count = self->count_of_type;
    return tf_join_snapshot(path, &whole, self->files.run->ranks, error);
}

static tf_status check_fields(const tf_stage *stage, const tf_nbody *nbody, tf_error *error)
{
    const unsigned fields = ((const output *)stage->section.values)->fields;
    const tf_location location = tf_location_of(&stage->section, "fields");
    if (fields & TF_WITH_SELF_POTENTIAL && !nbody->has_self_gravity)
        return TF_REFUSE_AT(location, error, "self_potential needs a force stage");
    if (fields & TF_WITH_EXTERNAL_POTENTIAL && nbody->fields.count == 0)
        return TF_REFUSE_AT(location, error, "external_potential needs an external stage");
    return TF_OK;
}

/* Copies follow each other without gaps, so those whose rows have the strictest alignment come first. Returns
 * the bytes of a row of them all. */
static size_t choose_columns(output *self, const tf_columns *store)
{
    tf_columns *chosen = &self->snapshot.columns;
    size_t row_bytes = 0;
    for (size_t alignment = sizeof(tf_body); alignment > 0; alignment /= 2)
        for (const tf_column *column = store->at; column < store->at + store->count; column++) {
            const size_t bytes = tf_column_bytes(column);
            if (TF_MIN(bytes & -bytes, sizeof(tf_body)) != alignment ||
                !tf_snapshot_reads(column, self->fields))
                continue;
            chosen->at[chosen->count] = *column;
            chosen->at[chosen->count++].pointer = NULL;
            row_bytes += bytes;
        }
    self->copied = chosen->count;
    if (self->fields)
        chosen->at[chosen->count++] = (tf_column){{TF_TOTAL_FORCE}, TF_FLOAT64, 4};
    return row_bytes;
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    output *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    TF_TRY(check_fields(stage, nbody, error));
    TF_TRY(tf_choose_types(stage, nbody, self->types, self->count_of_type, error));
    for (int type = 0; type < TF_TYPES; type++)
        self->share_of_type[type] =
            (int64_t)tf_share((size_t)self->count_of_type[type], tf_rank(run->comm), run->ranks).count;
    self->bodies = (size_t)tf_count_all(self->share_of_type);

    self->snapshot = (tf_snapshot){
        .count = self->share_of_type,
        .form = self->fields | (self->precision == FLOAT32 ? TF_IN_FLOAT32 : 0) |
                (self->compression > 0 ? TF_COMPRESSED : 0) | (run->ranks > 1 ? TF_IN_PARTS : 0),
        .compression = (int)self->compression,
        .components = nbody->components,
        .component_count = nbody->component_count,
        .units = &run->pipeline->units,
        .universe = tf_is_cosmological(run) ? &nbody->universe : NULL,
        .softening = nbody->softening.value,
        .has_forces = nbody->has_self_gravity,
    };
    const bool adds_forces = self->fields && nbody->has_self_gravity && nbody->fields.count > 0;
    const size_t copied_bytes = self->bodies * choose_columns(self, &run->store.columns),
                 metadata_bytes = 16 << 10;
    self->files = (tf_sequence){
        .names = tf_snapshot_names,
        .counted = "snapshots",
        .when = self->when,
        .staging_bytes = tf_aligned(copied_bytes) + (adds_forces ? self->bodies * sizeof(tf_force) : 0),
        .file_bytes =
            metadata_bytes + tf_snapshot_bytes(&self->snapshot, self->count_of_type, self->snapshot.form),
        .write = write_files,
        .join = join_parts,
        .context = self,
        .describe = describe,
        .least_bytes = least_bytes,
        .form = self->snapshot.form,
    };
    return tf_sequence_plan(&self->files, stage, run, error);
}

/* Copies the rows of the chosen types. The sum of two forces is left to the writer. */
static tf_status copy_columns(output *self, const tf_run *run, tf_error *error)
{
    const tf_nbody *nbody = run->state;
    tf_column *copies = self->snapshot.columns.at;
    for (tf_column *copy = copies; copy < copies + self->copied; copy++) {
        const tf_column *column = tf_find_column(&run->store.columns, copy->name.text);
        copy->data = tf_sequence_next(&self->files);
        for (int type = 0; type < TF_TYPES; type++)
            if (self->count_of_type[type] > 0)
                TF_TRY(tf_sequence_copy_rows(&self->files, column,
                                             tf_window_of_type(nbody->count_of_type, type), error));
    }
    tf_force *own = forces_in(self, TF_SELF_FORCE), *external = forces_in(self, TF_EXTERNAL_FORCE);
    void *room = self->files.staging.data + tf_aligned(self->files.staged);
    if (self->fields)
        copies[self->copied].data = own && external ? room : own ? own : external;
    return TF_OK;
}

static bool is_due(const tf_stage *stage, const tf_run *run)
{
    const output *self = stage->section.values;
    return tf_clock_is_due(&run->clock, self->when);
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    output *self = stage->section.values;
    const tf_nbody *nbody = run->state;
    if (!is_due(stage, run))
        return TF_OK;
    tf_force_errors force_errors = {0}; /* measured while the last snapshot may still be being written */
    if (nbody->has_self_gravity)
        TF_TRY(tf_measure_forces(run, &force_errors, error));
    TF_TRY(tf_sequence_begin(&self->files, error));
    TF_TRY(copy_columns(self, run, error));
    self->snapshot.time = tf_clock_time(&run->clock);
    self->snapshot.provenance = tf_run_provenance(run);
    self->snapshot.force_errors = force_errors;
    tf_sequence_submit(&self->files);
    return TF_OK;
}

const tf_stage_kind tf_write_stage = {
    .name = "write",
    .help = "Writes snapshots as GADGET HDF5 files, and the index that plays them in ParaView. Where there "
            "are several write stages, those with a name give it to their files.",
    .options = options,
    .size = sizeof(output),
    .repeats = TF_OFTEN_IF_NAMED,
    .only_observes = true,
    .reads = {TF_USE_BODIES},
    .follows = {TF_USE_VELOCITIES, TF_USE_FORCES},
    .also_reads = also_reads,
    .configure = configure,
    .plan = plan,
    .step = step,
    .looks = is_due,
};
