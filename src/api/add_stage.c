/* Checks a program's description of its stage, and makes the engine's from it. */
#include <string.h>

#include "src/api/stages.h"
#include "src/nbody/model.h"

_Static_assert(TREEFALL_LENGTH == (int)TF_LENGTH && TREEFALL_MASS == (int)TF_MASS &&
                   TREEFALL_TIME == (int)TF_TIME && TREEFALL_VELOCITY == (int)TF_VELOCITY,
               "these pass without translation");

const tf_stage_kind *tf_engine_kind(const tf_user_kind *kind)
{
    return &kind->kind;
}

static const char *copy_of(treefall_context *context, const char *text)
{
    return text ? tf_document_text(&context->texts, text, strlen(text)) : NULL;
}

/* Names go into YAML, CSV, HDF5 and the names of files as they are. */
static tf_status check_name(const char *name, const char *what, size_t most, tf_error *error)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    if (name && *name && strlen(name) <= most && name[strspn(name, allowed)] == '\0')
        return TF_OK;
    return TF_REFUSE(error, "'%s' cannot name %s: that takes from 1 to %zu letters, digits and '_'",
                     name ? name : "", what, most);
}

static tf_status check_stage_name(const treefall_context *context, const char *name, tf_error *error)
{
    TF_TRY(check_name(name, "a stage", TF_MAX_NAME_LENGTH, error));
    bool is_taken = strcasecmp(name, "all") == 0;
    for (size_t k = 0; tf_top_key(&tf_nbody_model, k); k++)
        is_taken = is_taken || strcasecmp(name, tf_top_key(&tf_nbody_model, k)) == 0;
    for (const tf_stage_kind *const *kind = tf_nbody_model.stages; *kind; kind++)
        is_taken = is_taken || strcasecmp(name, (*kind)->name) == 0;
    for (size_t k = 0; k < context->stage_count; k++)
        is_taken = is_taken || strcasecmp(name, context->stages[k]->kind.name) == 0;
    return is_taken ? TF_REFUSE(error, "the name '%s' is taken", name) : TF_OK;
}

static tf_status add_option(treefall_context *context, tf_user_kind *kind, const treefall_option *given,
                            tf_error *error)
{
    TF_TRY(check_name(given->name, "an option", TF_MAX_NAME_LENGTH, error));
    bool is_taken = strcasecmp(given->name, "name") == 0 || strcasecmp(given->name, "every") == 0 ||
                    strcasecmp(given->name, "at") == 0;
    for (size_t k = 0; k < kind->option_count; k++)
        is_taken = is_taken || strcasecmp(given->name, kind->options[k].name) == 0;
    if (is_taken)
        return TF_REFUSE(error, "there is already an option '%s'", given->name);
    const bool is_text = given->kind == TREEFALL_TEXT;
    if (given->kind < TREEFALL_NUMBER || given->kind > TREEFALL_TEXT || (is_text && given->is_vector))
        return TF_REFUSE(error, "the option '%s' is of no known kind", given->name);
    if (!(given->minimum <= given->maximum))
        return TF_REFUSE(error, "the minimum of the option '%s' is above its maximum", given->name);
    if (kind->option_count == TF_MAX_USER_OPTIONS)
        return TF_REFUSE(error, "a stage may have at most %d options", TF_MAX_USER_OPTIONS);
    const size_t member = is_text            ? offsetof(treefall_value, text)
                          : given->is_vector ? offsetof(treefall_value, vector)
                                             : offsetof(treefall_value, number);
    kind->options[kind->option_count] = (tf_option){
        .name = copy_of(context, given->name),
        .offset = offsetof(tf_user_stage, options) + kind->option_count * sizeof(treefall_value) + member,
        .type = is_text            ? TF_OPTION_TEXT
                : given->is_vector ? TF_OPTION_VECTOR
                                   : TF_OPTION_REAL,
        .dimension = is_text ? TF_PURE : (tf_dimension)given->kind,
        .default_text = copy_of(context, given->default_text),
        .min = given->minimum,
        .max = given->maximum};
    kind->option_count++;
    return context->texts.failed ? TF_OUT_OF_MEMORY(error) : TF_OK;
}

static tf_status add_columns(tf_user_kind *kind, const char *const *columns, tf_text *header, tf_error *error)
{
    tf_text_add(header, "time");
    for (const char *const *column = columns; *column; column++) {
        TF_TRY(check_name(*column, "a column", sizeof(tf_word), error));
        bool is_taken = strcmp(*column, "time") == 0;
        for (const char *const *earlier = columns; earlier < column; earlier++)
            is_taken = is_taken || strcmp(*column, *earlier) == 0;
        if (is_taken)
            return TF_REFUSE(error, "there is already a column '%s'", *column);
        if (++kind->column_count == TF_MAX_CSV_COLUMNS)
            return TF_REFUSE(error, "a stage may have at most %d columns", TF_MAX_CSV_COLUMNS - 1);
        tf_text_add(header, ",%s", *column);
    }
    tf_text_add(header, "\n");
    return tf_text_status(header, error);
}

static tf_status describe(treefall_context *context, tf_user_kind *kind, tf_error *error)
{
    const treefall_stage *given = &kind->given;
    const bool is_potential = given->role == TREEFALL_POTENTIAL;
    if (!given->call || given->role < TREEFALL_OBSERVER || given->role > TREEFALL_POTENTIAL)
        return TF_REFUSE(error, "it needs a function to call, and a known role");
    if (given->state_values < 0 || given->values_per_body < 0)
        return TF_REFUSE(error, "its state cannot have a negative length");
    if (is_potential && (given->state_values > 0 || given->values_per_body > 0 || given->columns))
        return TF_REFUSE(error, "a potential has no state and no columns");
    for (const treefall_option *option = given->options; option && option->name; option++)
        TF_TRY(add_option(context, kind, option, error));
    const tf_option when[] = {
        TF_SCHEDULE(tf_user_stage, given->role == TREEFALL_OBSERVER, "calls", "every step")};
    if (!is_potential)
        memcpy(kind->options + kind->option_count, when, sizeof when);
    kind->kind = is_potential ? tf_user_potential_calls : tf_user_stage_calls;
    kind->kind.name = copy_of(context, given->name);
    kind->kind.options = kind->options;
    kind->version = copy_of(context, given->version);
    kind->kind.only_observes = given->role == TREEFALL_OBSERVER;
    if (!given->columns || !given->columns[0])
        return TF_OK;
    tf_text header = {0};
    const tf_status status = add_columns(kind, given->columns, &header, error);
    kind->header = status == TF_OK ? copy_of(context, header.data) : NULL;
    tf_text_free(&header);
    return status;
}

int treefall_add_stage(treefall_context *context, const treefall_stage *stage)
{
    TF_TRY(tf_require_device(context));
    tf_error *error = &context->error;
    if (context->stage_count == TF_MAX_USER_STAGES)
        return TF_REFUSE(error, "a context takes at most %d stages", TF_MAX_USER_STAGES);
    tf_user_kind *kind = tf_document_memory(&context->texts, sizeof *kind);
    if (!kind)
        return TF_OUT_OF_MEMORY(error);
    TF_TRY(tf_take_struct(&kind->given, sizeof kind->given, stage, "treefall_stage", error));
    TF_TRY(check_stage_name(context, kind->given.name, error));
    TF_TRY(tf_in_context(describe(context, kind, error), error, "%s", kind->given.name));
    if (context->texts.failed)
        return TF_OUT_OF_MEMORY(error);
    context->stages[context->stage_count++] = kind;
    return TREEFALL_OK;
}
