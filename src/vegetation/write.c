/* The vegetation's write stage: copies the fields to the host, where the writer thread makes a map. */
#include "src/engine/sequence.h"
#include "src/vegetation/vegetation.h"

enum { IN_FLOAT32 = 1, COMPRESSED = 2 }; /* a map's form, which checkpoints hold */

typedef struct output {
    tf_schedule when;
    int precision;
    int64_t compression;

    tf_sequence files;

    /* The writer's, while a map is pending. */
    tf_map map;
    tf_array values;
    tf_vegetation_parameters vegetation;
    tf_provenance provenance;
} output;

static const tf_option options[] = {
    TF_SCHEDULE(output, true, "maps", TF_AT_BOTH_ENDS),
    {TF_CHOICE(output, precision, tf_grid_precisions), .may_change = true, .if_unset = "that of grow",
     .help = "Of the fields in the file."},
    {TF_INTEGER(output, compression), .default_text = "0", .min = 0, .max = 9, .may_change = true,
     .help = "The level of gzip, which loses nothing. 0 is none, and 1 is the fastest."},
    {0},
};

static tf_type stored_type(unsigned form)
{
    return form & IN_FLOAT32 ? TF_FLOAT32 : TF_FLOAT64;
}

static size_t least_bytes(const void *context, unsigned form)
{
    const tf_map *map = &((const output *)context)->map;
    return form & COMPRESSED ? 0 : TF_GRID_FIELDS * map->nx * map->ny * tf_type_bytes(stored_type(form));
}

static void describe(const void *context, const char *file, double time, unsigned form, tf_text *xml)
{
    tf_map map = ((const output *)context)->map;
    map.time = time;
    tf_index_map(xml, file, &map, stored_type(form));
}

static tf_status write_files(void *context, const char *path, tf_error *error)
{
    output *self = context;
    tf_h5 file;
    tf_h5_create(&file, path, false, error);
    tf_write_provenance(&file, TF_MAP_FORMAT_VERSION, &self->provenance);
    tf_h5_set_number(&file, "/Parameters", "precipitation", TF_FLOAT64, self->vegetation.precipitation);
    for (const tf_option *option = tf_grow_options; option && option->name; option++)
        if (option->type == TF_OPTION_REAL)
            tf_h5_set_number(&file, "/Parameters", option->name, TF_FLOAT64,
                             tf_vegetation_parameter(&self->vegetation, option));
    file.compression = (int)self->compression;
    tf_write_map(&file, &self->map, self->values, stored_type(self->files.form));
    return tf_h5_close(&file);
}

static tf_status plan(tf_stage *stage, tf_run *run, tf_error *error)
{
    output *self = stage->section.values;
    const tf_vegetation *model = run->state;
    const tf_grid *grid = &model->grid;
    const bool is_narrow =
        tf_given(&stage->section, "precision") ? self->precision == TF_FLOAT32_GRID : grid->is_float32;
    const size_t metadata_bytes = 12 << 10;
    const unsigned form = (is_narrow ? IN_FLOAT32 : 0) | (self->compression > 0 ? COMPRESSED : 0);
    self->map = (tf_map){tf_grid_fields, grid->nx, grid->ny, model->options.vegetation.cell_size};

    self->files = (tf_sequence){.names = tf_map_names,
                                .counted = "maps",
                                .when = self->when,
                                .staging_bytes = TF_GRID_FIELDS * tf_plane_bytes(grid),
                                .file_bytes = least_bytes(self, form & IN_FLOAT32) + metadata_bytes,
                                .write = write_files,
                                .context = self,
                                .describe = describe,
                                .least_bytes = least_bytes,
                                .form = form};
    return tf_sequence_plan(&self->files, stage, run, error);
}

static tf_status step(tf_stage *stage, tf_run *run, tf_error *error)
{
    output *self = stage->section.values;
    tf_sequence *files = &self->files;
    const tf_grid *grid = &((const tf_vegetation *)run->state)->grid;
    if (!tf_clock_is_due(&run->clock, self->when))
        return TF_OK;
    TF_TRY(tf_sequence_begin(files, error));
    self->map.time = tf_clock_time(&run->clock);
    self->values = (tf_array){tf_grid_type(grid), .data = tf_sequence_next(files)};
    self->vegetation = tf_parameters_now(run);
    self->provenance = tf_run_provenance(run);
    TF_TRY(tf_sequence_copy(files, grid->values, files->staging_bytes, error));
    tf_sequence_submit(files);
    return TF_OK;
}

const tf_stage_kind tf_vegetation_write_stage = {
    .name = "write",
    .help = "Writes the fields as HDF5 maps, and the index that plays them in ParaView. Where there are "
            "several write stages, those with a name give it to their files.",
    .options = options,
    .size = sizeof(output),
    .repeats = TF_OFTEN_IF_NAMED,
    .only_observes = true,
    .reads = {TF_USE_FIELDS},
    .follows = {TF_USE_GROWTH},
    .plan = plan,
    .step = step,
};
