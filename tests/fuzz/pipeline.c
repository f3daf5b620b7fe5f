/* A pipeline file, and after a NUL one --set. Whatever is planned must resolve to a pipeline that is
 * accepted. */
#include <stdio.h>
#include <string.h>

#include "src/engine/execute.h"
#include "src/engine/plan.h"
#include "src/nbody/model.h"
#include "src/vegetation/vegetation.h"
#include "tests/fuzz/fuzz.h"

static void say_nothing(void *context, tf_severity level, const char *message)
{
}

static bool plan(const char *path, const char *override, tf_text *resolved, tf_error *error)
{
    static tf_pipeline pipeline;
    static tf_run run;
    const tf_pipeline_request request = {
        path, NULL, (const char *const[]){override, NULL},
        (const tf_model *const[]){&tf_nbody_model, &tf_vegetation_model, NULL}};
    pipeline = (tf_pipeline){0};
    run = (tf_run){.pipeline = &pipeline, .log = {say_nothing}, .ranks = 1};
    tf_status status = tf_pipeline_load(&pipeline, &request, error);
    if (status == TF_OK)
        status = tf_run_plan(&run, error);
    expect(status == TF_OK || status == TF_BAD_INPUT);
    if (status == TF_OK)
        tf_text_add(resolved, "%s", run.resolved.data);
    tf_run_free(&run);
    tf_pipeline_free(&pipeline);
    return status == TF_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const size_t length = strnlen((const char *)data, size);
    char *override = length + 1 < size ? strndup((const char *)data + length + 1, size - length - 1) : NULL;
    tf_text first = {0}, second = {0};
    tf_error error = {""};
    if (plan(as_file(data, override ? length : size), override, &first, &error) &&
        !plan(as_file((const uint8_t *)first.data, first.length), NULL, &second, &error)) {
        fprintf(stderr, "%s\nis refused: %s\n", first.data, error.message);
        abort();
    }
    tf_text_free(&first);
    tf_text_free(&second);
    free(override);
    return 0;
}
