/* The order of the stages, checked against what each says that it reads and writes. */
#include <string.h>

#include "src/engine/pipeline.h"

static bool writes(const tf_stage_kind *kind, const char *field)
{
    for (int use = 0; use < TF_MAX_USES && kind->writes[use]; use++)
        if (strcmp(kind->writes[use], field) == 0)
            return true;
    return false;
}

static tf_status check_use(tf_pipeline *pipeline, const tf_stage *reader, const char *field, bool is_needed,
                           tf_error *error)
{
    if (!field)
        return TF_OK;
    bool is_written = false;
    TF_EACH_STAGE (writer, pipeline) {
        if (writer > reader && writes(writer->kind, field))
            return TF_REFUSE_AT(reader->section.place, error, "%s needs %s: put %s before it",
                                reader->section.name, field, writer->section.name);
        is_written = is_written || (writer < reader && writes(writer->kind, field));
    }
    for (const tf_stage_kind *const *kind = pipeline->model->stages; is_needed && !is_written && *kind;
         kind++)
        if (writes(*kind, field))
            return TF_REFUSE_AT(reader->section.place, error, "%s needs %s: put %s before it",
                                reader->section.name, field, (*kind)->name);
    return TF_OK;
}

tf_status tf_check_order(tf_pipeline *pipeline, tf_error *error)
{
    TF_EACH_STAGE (stage, pipeline) {
        for (int use = 0; use < TF_MAX_USES; use++) {
            TF_TRY(check_use(pipeline, stage, stage->kind->reads[use], true, error));
            TF_TRY(check_use(pipeline, stage, stage->kind->follows[use], false, error));
        }
        if (stage->kind->also_reads)
            TF_TRY(check_use(pipeline, stage, stage->kind->also_reads(stage), true, error));
    }
    return TF_OK;
}
