/* The caller's arrays. Those on the host reach a GPU, and leave it, as packed float64. */
#include <inttypes.h>
#include <stdlib.h>

#include "src/api/context.h"
#include "src/base/host.h"

static int width_of(const treefall_array *array)
{
    return array->width == 0 ? 1 : array->width;
}

static int64_t value_bytes(const treefall_array *array)
{
    return array->type == TREEFALL_FLOAT32 ? sizeof(float) : sizeof(double);
}

tf_strided tf_strided_of(const treefall_array *array)
{
    const int64_t value_stride = array->value_stride ? array->value_stride : value_bytes(array);
    return (tf_strided){array->data, array->row_stride ? array->row_stride : width_of(array) * value_stride,
                        value_stride, array->type == TREEFALL_FLOAT32};
}

tf_status tf_check_array(treefall_context *context, const treefall_array *array, const char *name,
                         int64_t rows, int width)
{
    tf_error *error = &context->error;
    const tf_device *device = context->device;
    if (!array || (rows > 0 && !array->data))
        return TF_REFUSE(error, "%s: the array has no data", name);
    if (array->rows != rows || width_of(array) != width)
        return TF_REFUSE(error,
                         "%s: expected %" PRId64 " rows of width %d, and found %" PRId64 " of width %d", name,
                         rows, width, array->rows, width_of(array));
    if (array->type < TREEFALL_FLOAT64 || array->type > TREEFALL_INT64)
        return TF_REFUSE(error, "%s: there is no type %d", name, array->type);
    if (((intptr_t)array->data | array->row_stride | array->value_stride) % value_bytes(array) != 0)
        return TF_REFUSE(error, "%s: its address and its strides must be multiples of %" PRId64 " bytes",
                         name, value_bytes(array));
    if (array->on_gpu && device->backend != TF_BACKEND_CUDA)
        return TF_REFUSE(error, "%s: the array is on a GPU, and the back end is the CPU", name);
    if (rows == 0 || device->backend != TF_BACKEND_CUDA)
        return TF_OK;
    const int holder = tf_cuda_holder(array->data);
    if (holder == TF_SHARED_MEMORY || holder == (array->on_gpu ? device->number : TF_HOST_MEMORY))
        return TF_OK;
    return array->on_gpu ? TF_REFUSE(error, "%s: the array is not on GPU %d", name, device->number)
                         : TF_REFUSE(error, "%s: the array is on a GPU, so it needs on_gpu", name);
}

static tf_status check_floats(treefall_context *context, const treefall_array *array, const char *name,
                              int64_t rows, int width)
{
    TF_TRY(tf_check_array(context, array, name, rows, width));
    if (array->type == TREEFALL_INT64)
        return TF_REFUSE(&context->error, "%s: expected float64 or float32", name);
    return array->on_gpu ? tf_cuda_await_all(&context->error) : TF_OK;
}

static bool needs_transit(const treefall_context *context, const treefall_array *array)
{
    return !array->on_gpu && context->device->backend == TF_BACKEND_CUDA;
}

static void convert_on_host(tf_conversion work)
{
#pragma omp parallel for if (work.count > TF_FEW_ROWS)
    for (size_t k = 0; k < work.count; k++)
        for (int column = 0; column < work.width; column++)
            tf_convert_value(&work, k, column);
}

/* Copies a host array to the context's transit memory, or from there. */
static tf_status pass_through_transit(treefall_context *context, const treefall_array *array, bool is_upload)
{
    const size_t row_bytes = (size_t)width_of(array) * sizeof(double),
                 bytes = (size_t)array->rows * row_bytes;
    double *packed = tf_allocate_pages(bytes);
    if (!packed)
        return TF_OUT_OF_MEMORY(&context->error);
    const tf_strided own = tf_doubles_at(packed, row_bytes), callers = tf_strided_of(array);
    const tf_conversion work = {(uint32_t)array->rows, width_of(array), .from = is_upload ? callers : own,
                                .to = is_upload ? own : callers};
    if (is_upload)
        convert_on_host(work);
    const tf_status status =
        is_upload ? tf_upload(context->device, context->transit.data, packed, bytes, &context->error)
                  : tf_download(context->device, packed, context->transit.data, bytes, &context->error);
    if (!is_upload && status == TF_OK)
        convert_on_host(work);
    free(packed);
    return status;
}

/* The array, or the room that stands in for it on the device. */
static tf_status find_on_device(treefall_context *context, const treefall_array *array, tf_strided *table)
{
    const uint32_t *rows = table->rows;
    const size_t row_bytes = (size_t)width_of(array) * sizeof(double);
    *table = tf_strided_of(array);
    if (needs_transit(context, array)) {
        TF_TRY(tf_grow(context->device, &context->transit, (size_t)array->rows * row_bytes, &context->error));
        *table = tf_doubles_at(context->transit.data, row_bytes);
    }
    table->rows = rows;
    return TF_OK;
}

static tf_status check_values(treefall_context *context, const char *name, tf_conversion work)
{
    tf_device *device = context->device;
    tf_error *error = &context->error;
    uint32_t row = 0;
    TF_TRY(tf_grow(device, &context->first_bad, sizeof row, error));
    work.first_bad = context->first_bad.data;
    work.from.rows = NULL;
    work.to.data = NULL;
    TF_TRY(tf_fill(device, work.first_bad, 0xff, sizeof row, error));
    TF_TRY(device->kernels->convert(device, &work, error));
    TF_TRY(tf_download(device, &row, work.first_bad, sizeof row, error));
    return row == UINT32_MAX ? TF_OK
                             : TF_REFUSE(error, "%s: row %u is %snot finite", name, row,
                                         work.least == 0 ? "negative or " : "");
}

static tf_status convert_and_wait(treefall_context *context, const tf_conversion *work)
{
    TF_TRY(context->device->kernels->convert(context->device, work, &context->error));
    return context->device->ops->synchronize(context->device, &context->error);
}

tf_status tf_import(treefall_context *context, const treefall_array *array, const char *name, bool may_repeat,
                    tf_conversion work)
{
    const bool repeats = may_repeat && array && array->rows == 1;
    TF_TRY(check_floats(context, array, name, repeats ? 1 : work.count, work.width));
    if (work.count == 0)
        return TF_OK;
    TF_TRY(find_on_device(context, array, &work.from));
    if (needs_transit(context, array))
        TF_TRY(pass_through_transit(context, array, true));
    work.from.row_stride *= !repeats;
    TF_TRY(check_values(context, name, work));
    return convert_and_wait(context, &work);
}

tf_status tf_export(treefall_context *context, const treefall_array *array, const char *name,
                    tf_conversion work)
{
    TF_TRY(check_floats(context, array, name, work.count, work.width));
    if (work.count == 0)
        return TF_OK;
    TF_TRY(find_on_device(context, array, &work.to));
    TF_TRY(convert_and_wait(context, &work));
    return needs_transit(context, array) ? pass_through_transit(context, array, false) : TF_OK;
}

tf_status tf_export_forces(treefall_context *context, const tf_force *force, size_t stride, uint32_t count,
                           const treefall_array *acceleration, const treefall_array *potential)
{
    const tf_conversion vectors = {count, 3, .from = tf_doubles_at(force, stride)},
                        numbers = {count, 1, .from = tf_doubles_at(force ? &force->potential : NULL, stride)};
    if (acceleration)
        TF_TRY(tf_export(context, acceleration, "acceleration", vectors));
    return potential ? tf_export(context, potential, "potential", numbers) : TF_OK;
}
