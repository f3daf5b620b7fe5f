/* The users' own columns, from the option `carry` of the init stages to the store. */
#include <stdio.h>

#include "src/nbody/init.h"
#include "src/nbody/nbody.h"

/* The names go into HDF5 paths and XML as they are. */
tf_status tf_init_name_carried(const tf_section *section, tf_error *error)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    tf_init *self = section->values;
    for (const char *next = self->carry; next && *(next += strspn(next, ", ")); next += strcspn(next, ",")) {
        int length = (int)strcspn(next, ",");
        while (next[length - 1] == ' ')
            length--;
        if ((int)strspn(next, allowed) < length || length > TF_MAX_CARRIED_NAME)
            return TF_REFUSE(
                error,
                "'%.*s' is to name a dataset, so it may hold only letters, digits, '_' and '-', and at most "
                "%d. A table's titles are matched without their punctuation: FeH finds [Fe/H]",
                length, next, TF_MAX_CARRIED_NAME);
        if (self->carried_count == TF_MAX_CARRIED)
            return TF_REFUSE(error, "may list at most %d columns", TF_MAX_CARRIED);
        tf_word *column = &self->carried[self->carried_count++];
        snprintf(column->text, sizeof column->text, TF_CARRIED "%.*s", length, next);
        if (tf_is_standard_dataset(tf_carried_name(column)))
            return TF_REFUSE(error, "snapshots use the name %s for their own values: give the column another",
                             tf_carried_name(column));
        for (const tf_word *earlier = self->carried; earlier < column; earlier++)
            if (strcmp(earlier->text, column->text) == 0)
                return TF_REFUSE(error, "%s is listed twice", tf_carried_name(column));
    }
    return TF_OK;
}

/* What one stage gives of a column, by the types that its bodies have in the run. */
static tf_carried given_by(const tf_init *source, const tf_word *column, unsigned *lacking)
{
    tf_carried found = {0}, given = {0};
    for (size_t k = 0; k < source->carried_count; k++)
        if (strcmp(source->carried[k].text, column->text) == 0)
            given = found = source->header.carried[k];
    given.types = 0;
    for (int type = 0; type < TF_TYPES; type++)
        if (tf_init_count(source, type) > 0)
            *(found.types >> type & 1 ? &given.types : lacking) |= 1U << tf_init_type(source, type);
    return given;
}

/* A resumed run does not open its input, so checkpoints keep the column's shape. */
static tf_status add_column(tf_run *run, const tf_word *column, int64_t kept[3], tf_error *error)
{
    tf_carried whole = {0};
    unsigned lacking = 0;
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++)
        if (stage->kind == &tf_init_stage)
            TF_TRY(tf_blame(tf_join_carried(&whole, given_by(stage->section.values, column, &lacking),
                                            tf_carried_name(column), error),
                            &stage->section, "carry", error));
    for (int type = 0; type < TF_TYPES; type++)
        if ((whole.types & lacking) >> type & 1)
            tf_say(&run->log, TF_WARNING, "only some bodies of type %d have %s, and the others get %s", type,
                   tf_carried_name(column), whole.type <= TF_FLOAT32 ? "NaN" : "0");
    memcpy(kept, (int64_t[3]){whole.type, (int64_t)whole.width, whole.types}, 3 * sizeof *kept);
    tf_keep(run, "carried", tf_carried_name(column), (tf_array){TF_INT64, 3, .data = kept}, NULL);
    TF_TRY(run->resumed.status);
    tf_store_add(&run->store, (tf_column){*column, (tf_type)kept[0], (size_t)kept[1], .is_loaded = true,
                                          .carried_types = (unsigned)kept[2], .is_constant = true});
    return TF_OK;
}

tf_status tf_plan_carried(tf_run *run, tf_error *error)
{
    tf_nbody *nbody = run->state;
    size_t count = 0;
    for (const tf_stage *stage = run->pipeline->stages; stage->kind; stage++) {
        const tf_init *source = stage->kind == &tf_init_stage ? stage->section.values : NULL;
        for (size_t k = 0; source && k < source->carried_count; k++) {
            if (tf_find_column(&run->store.columns, source->carried[k].text))
                continue;
            if (count == TF_MAX_CARRIED)
                return TF_REFUSE_AT(tf_location_of(&stage->section, "carry"), error,
                                    "a run may carry at most %d columns", TF_MAX_CARRIED);
            TF_TRY(add_column(run, &source->carried[k], nbody->carried_shapes[count++], error));
        }
    }
    return TF_OK;
}
