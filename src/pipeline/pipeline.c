#include "src/pipeline/pipeline.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/io/expand.h"

const tf_option tf_time_options[] = {
    {TF_REAL(tf_time_settings, start, TF_TIME), .if_unset = "the first input file's time, or else 0",
     .help = "When the run starts. A drawn cosmological box needs it."},
    {TF_REAL(tf_time_settings, end, TF_TIME), .may_change = true,
     .if_unset = "the start, so that no step is taken",
     .help = "When the run ends. Before the start, it makes the run go backwards."},
    {TF_REAL(tf_time_settings, step, TF_TIME), .default_text = "0.001", .cosmological_default = "0.02",
     .is_positive = true,
     .help = "The longest step. It is shortened, at most by half, to land on the end and on every output."},
    {0},
};

const tf_option tf_checkpoint_options[] = {
    {TF_CADENCE(tf_checkpoint_settings, every), .default_text = "30 min", .may_change = true,
     .help = "How often to write a checkpoint. One is also written whenever the run stops or ends."},
    {TF_INTEGER(tf_checkpoint_settings, keep), .default_text = "2", .min = 1, .max = 1000, .may_change = true,
     .help = "How many of the newest to keep. With 1 there is none to fall back on."},
    {0},
};

static const char *const common_keys[] = {"model", "units", "time", "checkpoint", "stages", NULL};

const char *const tf_unit_keys[] = {"length", "mass", "velocity", NULL};

const char *tf_top_key(const tf_model *model, size_t index)
{
    const size_t common = TF_COUNT(common_keys) - 1;
    return index < common ? common_keys[index] : model ? model->options[index - common].name : NULL;
}

static const tf_node *top_level(const tf_pipeline *pipeline, const char *key)
{
    const tf_node *node = tf_node_find(pipeline->root, key);
    return node && node->kind != TF_NOTHING ? node : NULL;
}

static tf_status read_model(tf_pipeline *pipeline, const tf_model *const *models, tf_error *error)
{
    const tf_node *node = top_level(pipeline, "model");
    tf_nearest nearest = {.word = node && node->text ? node->text : ""};
    for (const tf_model *const *model = models; *model; model++) {
        pipeline->model = *model;
        if (!node || strcasecmp(nearest.word, (*model)->name) == 0)
            return TF_OK;
        tf_nearest_offer(&nearest, (*model)->name);
    }
    return TF_REFUSE_AT(node ? node->location : pipeline->root->location, error, "there is no model '%s'%s",
                        nearest.word, tf_nearest_hint(&nearest).text);
}

static tf_status read_unit_map(tf_pipeline *pipeline, const tf_node *map, tf_error *error)
{
    const char *const *keys = tf_unit_keys;
    static const tf_dimension dimensions[] = {TF_LENGTH, TF_MASS, TF_VELOCITY};
    TF_TRY(tf_parse_section(&(tf_section){.name = "units", .node = map}, keys, NULL, error));
    double in_cgs[TF_COUNT(dimensions)];
    for (size_t k = 0; k < TF_COUNT(dimensions); k++) {
        const tf_node *node = tf_node_find(map, keys[k]);
        if (!node || node->kind != TF_SCALAR)
            return TF_REFUSE_AT(map->location, error,
                                "units needs a %s, as in {length: pc, mass: Msun, velocity: km/s}", keys[k]);
        const tf_status status = tf_parse_unit(node->text, dimensions[k], &in_cgs[k], error);
        TF_TRY(tf_at(tf_in_context(status, error, "units.%s", keys[k]), node->location, error));
    }
    pipeline->units = tf_units_from_cgs(in_cgs[0], in_cgs[1], in_cgs[2]);
    if (!tf_units_are_in_range(&pipeline->units))
        return TF_REFUSE_AT(map->location, error,
                            "in these units a constant or the unit of time is beyond the range of float64");
    return TF_OK;
}

static tf_status read_units(tf_pipeline *pipeline, tf_error *error)
{
    const tf_node *node = top_level(pipeline, "units");
    const tf_unit_system *systems = pipeline->model->unit_systems;
    pipeline->units = systems->make();
    pipeline->units_name = systems->name;
    if (!node)
        return TF_OK;
    if (!systems->name)
        return TF_REFUSE_AT(node->key_location, error, "the %s model has its own units, and takes no '%s'",
                            pipeline->model->name, node->key);
    if (node->kind == TF_MAP)
        return read_unit_map(pipeline, node, error);
    char names[128] = "";
    for (const tf_unit_system *system = systems; system->make; system++) {
        pipeline->units = system->make();
        pipeline->units_name = system->name;
        if (node->text && strcasecmp(node->text, system->name) == 0)
            return TF_OK;
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", *names ? ", " : "",
                 system->name);
    }
    return TF_REFUSE_AT(node->location, error,
                        "units: expected %s or a map such as {length: pc, mass: Msun, velocity: km/s}",
                        names);
}

/* Turns "- tree" into "- tree:", so that all stages have one form. */
static void complete_bare_stages(tf_pipeline *pipeline)
{
    const tf_node *list = top_level(pipeline, "stages");
    for (tf_node *item = list && list->kind == TF_LIST ? list->first : NULL; item; item = item->next) {
        tf_node *entry = item->kind == TF_SCALAR
                             ? tf_node_add(&pipeline->document, item, TF_NOTHING, item->text, NULL)
                             : NULL;
        if (entry) {
            item->kind = TF_MAP;
            entry->location = entry->key_location = item->location;
        }
    }
}

static tf_status choose_output(tf_pipeline *pipeline, const char *requested, tf_error *error)
{
    const char *slash = strrchr(pipeline->path, '/'), *name = slash ? slash + 1 : pipeline->path,
               *dot = strrchr(name, '.');
    tf_path path;
    if (requested) /* the shell has seen it, but leaves a ~ after --output= */
        TF_TRY(tf_expand_home(&path, requested, error));
    else if (pipeline->output)
        TF_TRY(tf_blame(tf_expand_path(&path, pipeline->output, error), &pipeline->settings_section, "output",
                        error));
    else
        TF_TRY(tf_path_format(&path, error, "runs/%.*s",
                              (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name));
    pipeline->output = tf_document_text(&pipeline->document, path.text, strlen(path.text));
    return pipeline->output ? TF_OK : TF_OUT_OF_MEMORY(error);
}

static tf_status read_settings(tf_pipeline *pipeline, const tf_pipeline_request *request,
                               const tf_option_context *context, tf_error *error)
{
    const tf_location file = {.origin = pipeline->path};
    const tf_node *time = top_level(pipeline, "time"), *checkpoint = top_level(pipeline, "checkpoint");
    pipeline->settings_section = (tf_section){NULL, pipeline->model->options, pipeline, pipeline->root, file};
    pipeline->time_section =
        (tf_section){"time", tf_time_options, &pipeline->time, time, time ? time->location : file};
    pipeline->checkpoint_section =
        (tf_section){"checkpoint", tf_checkpoint_options, &pipeline->checkpoint, checkpoint, file};
    TF_TRY(read_units(pipeline, error)); /* a model's option may replace one of their constants */
    TF_TRY(tf_parse_section(&pipeline->settings_section, common_keys, context, error));
    TF_TRY(tf_parse_section(&pipeline->time_section, NULL, context, error));
    TF_TRY(tf_parse_section(&pipeline->checkpoint_section, NULL, context, error));
    return choose_output(pipeline, request->output, error);
}

/* Gives `map` those entries of `defaults` that it lacks. */
static void fill_gaps(tf_document *document, tf_node *map, const tf_node *defaults)
{
    for (const tf_node *entry = defaults->first; entry; entry = entry->next) {
        tf_node *own = tf_node_find(map, entry->key);
        own = own ? own : tf_node_add(document, map, TF_NOTHING, entry->key, NULL);
        if (own && own->kind == TF_NOTHING)
            *own = (tf_node){entry->kind,         entry->key,   entry->text, entry->location,
                             entry->key_location, entry->first, own->next};
        else if (own && own->kind == TF_MAP && entry->kind == TF_MAP)
            fill_gaps(document, own, entry);
    }
}

static tf_status add_defaults(tf_pipeline *pipeline, tf_error *error)
{
    const char *text = pipeline->model->defaults ? pipeline->model->defaults : "{}";
    tf_node *defaults = NULL;
    TF_TRY(tf_yaml_parse(&pipeline->document, text, strlen(text), (tf_location){pipeline->path}, &defaults,
                         error));
    fill_gaps(&pipeline->document, pipeline->root, defaults);
    complete_bare_stages(pipeline);
    return pipeline->document.failed ? TF_OUT_OF_MEMORY(error) : TF_OK;
}

/* Applies either the overrides that choose the model, or all the others. Those may name a stage of the
 * defaults, or replace a whole section. */
static tf_status apply_overrides(tf_pipeline *pipeline, const tf_pipeline_request *request, bool of_model,
                                 tf_error *error)
{
    for (const char *const *override = request->overrides; override && *override; override++)
        if ((strncasecmp(*override, "model=", strlen("model=")) == 0) == of_model) {
            if (!of_model)
                TF_TRY(add_defaults(pipeline, error));
            TF_TRY(tf_apply_override(pipeline, *override, error));
        }
    return TF_OK;
}

tf_status tf_pipeline_load(tf_pipeline *pipeline, const tf_pipeline_request *request, tf_error *error)
{
    pipeline->path = request->path;
    TF_TRY(request->text ? tf_yaml_parse(&pipeline->document, request->text, strlen(request->text),
                                         (tf_location){request->path, 1, 1}, &pipeline->root, error)
                         : tf_yaml_read(&pipeline->document, request->path, &pipeline->root, error));
    if (pipeline->root->kind != TF_MAP)
        return TF_REFUSE_AT(pipeline->root->location, error,
                            "expected a pipeline: a map with keys such as 'time' and 'stages'");
    TF_TRY(apply_overrides(pipeline, request, true, error));
    TF_TRY(read_model(pipeline, request->models, error));

    TF_TRY(apply_overrides(pipeline, request, false, error));
    TF_TRY(add_defaults(pipeline, error));

    const tf_option_context context = {&pipeline->document, &pipeline->units, pipeline->path};
    TF_TRY(read_settings(pipeline, request, &context, error));
    TF_TRY(tf_read_stages(pipeline, &context, error));
    return request->is_partial ? TF_OK : tf_check_order(pipeline, error);
}

void tf_pipeline_free(tf_pipeline *pipeline)
{
    for (tf_stage *stage = pipeline->stages; stage->kind; stage++)
        free(stage->section.values);
    tf_document_free(&pipeline->document);
}
