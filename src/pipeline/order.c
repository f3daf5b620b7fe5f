/* The order of the stages, checked against what each says that it reads and writes. */
#include <string.h>

#include "src/pipeline/pipeline.h"

bool tf_writes(const tf_stage_kind *kind, const char *product)
{
    for (int use = 0; use < TF_MAX_USES && kind->writes[use]; use++)
        if (strcmp(kind->writes[use], product) == 0)
            return true;
    return false;
}

static tf_status check_use(tf_pipeline *pipeline, const tf_stage *reader, const char *product, bool is_needed,
                           tf_error *error)
{
    if (!product)
        return TF_OK;
    bool is_written = false;
    for (tf_stage *writer = pipeline->stages; writer->kind; writer++) {
        if (writer > reader && tf_writes(writer->kind, product))
            return TF_REFUSE_AT(reader->section.location, error, "%s needs %s: put %s before it",
                                reader->section.name, product, writer->section.name);
        is_written = is_written || (writer < reader && tf_writes(writer->kind, product));
    }
    for (const tf_stage_kind *const *kind = pipeline->model->stages; is_needed && !is_written && *kind;
         kind++)
        if (tf_writes(*kind, product))
            return TF_REFUSE_AT(reader->section.location, error, "%s needs %s: put %s before it",
                                reader->section.name, product, (*kind)->name);
    return TF_OK;
}

tf_status tf_check_order(tf_pipeline *pipeline, tf_error *error)
{
    for (tf_stage *stage = pipeline->stages; stage->kind; stage++) {
        for (int use = 0; use < TF_MAX_USES; use++) {
            TF_TRY(check_use(pipeline, stage, stage->kind->reads[use], true, error));
            TF_TRY(check_use(pipeline, stage, stage->kind->follows[use], false, error));
        }
        if (stage->kind->also_reads)
            TF_TRY(check_use(pipeline, stage, stage->kind->also_reads(stage), true, error));
    }
    return TF_OK;
}
