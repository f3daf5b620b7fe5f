#include "src/api/context.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "src/device/open.h"
#include "src/engine/stop.h"

_Static_assert(TREEFALL_FAILED == (int)TF_FAILED && TREEFALL_BAD_INPUT == (int)TF_BAD_INPUT &&
                   TREEFALL_STOPPED == (int)TF_STOPPED && TREEFALL_CUDA == (int)TF_BACKEND_CUDA &&
                   TREEFALL_CPU == (int)TF_BACKEND_CPU,
               "these pass without translation");

const char *treefall_version(void)
{
    return PACKAGE_VERSION;
}

static bool may_use_gpu(const treefall_context *context)
{
    return context->device ? context->device->backend == TF_BACKEND_CUDA
                           : context->setup.backend != TREEFALL_CPU;
}

void tf_enter(treefall_context *context)
{
    context->callers_locale = uselocale(context->own_locale);
    context->callers_threads = omp_get_max_threads();
    if (context->setup.threads > 0)
        omp_set_num_threads(context->setup.threads);
    context->callers_gpu = may_use_gpu(context) ? tf_cuda_current() : -1;
    if (context->callers_gpu >= 0 && context->device)
        tf_cuda_make_current(context->device->number);
}

int tf_leave(treefall_context *context, tf_status status)
{
    if (context->callers_gpu >= 0 && context->callers_gpu != tf_cuda_current())
        tf_cuda_make_current(context->callers_gpu);
    omp_set_num_threads(context->callers_threads);
    uselocale(context->callers_locale);
    return (int)status;
}

tf_status tf_take_struct(void *own, size_t size, const void *given, const char *name, tf_error *error)
{
    memset(own, 0, size);
    if (!given)
        return TF_OK;
    const size_t stated = *(const size_t *)given;
    if (stated != size)
        return TF_REFUSE(error, "%s.size is %zu, and sizeof(%s) is %zu in " PACKAGE_STRING, name, stated,
                         name, size);
    memcpy(own, given, size);
    return TF_OK;
}

tf_status tf_grow(tf_device *device, tf_growing *memory, size_t bytes, tf_error *error)
{
    if (memory->data && bytes <= memory->bytes)
        return TF_OK;
    tf_let_go(device, memory);
    memory->bytes = bytes + TF_DEVICE_ALIGNMENT;
    return device->ops->allocate(device, memory->bytes, &memory->data, error);
}

void tf_let_go(tf_device *device, tf_growing *memory)
{
    if (memory->data)
        device->ops->release(device, memory->data);
    *memory = (tf_growing){0};
}

static void say(void *argument, tf_severity severity, const char *message)
{
    treefall_context *context = argument;
    if (!context->setup.log)
        return;
    tf_leave(context, TF_OK);
    context->setup.log(context->setup.user, severity == TF_WARNING, message);
    tf_enter(context);
}

static tf_status open_device(treefall_context *context, tf_error *error)
{
    const treefall_setup *setup = &context->setup;
    if (setup->backend < TREEFALL_AUTO || setup->backend > TREEFALL_CPU)
        return TF_REFUSE(error, "there is no backend %d", setup->backend);
    if (setup->gpu < 0 || setup->threads < 0 || setup->threads > TF_MAX_THREADS)
        return TF_REFUSE(error, "gpu must not be negative, and threads must be from 0 to %d", TF_MAX_THREADS);
    tf_device *device = NULL;
    tf_status status = tf_open_device_at((tf_backend)setup->backend, setup->threads, setup->gpu,
                                         &context->log, &device, error);
    if (status == TF_OK && device->backend == TF_BACKEND_CUDA && device->number != setup->gpu)
        status = TF_REFUSE(error, "there is no GPU %d", setup->gpu);
    if (status == TF_OK)
        context->device = device;
    else if (device)
        device->ops->close(device);
    return status;
}

int treefall_open(const treefall_setup *setup, treefall_context **context)
{
    treefall_context *self = *context = calloc(1, sizeof *self);
    if (!self)
        return TREEFALL_FAILED;
    self->users = 1;
    self->log = (tf_log){say, self};
    self->own_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!self->own_locale)
        return TF_OUT_OF_MEMORY(&self->error);
    TF_TRY(tf_take_struct(&self->setup, sizeof self->setup, setup, "treefall_setup", &self->error));
    tf_enter(self);
    return tf_leave(self, open_device(self, &self->error));
}

const char *treefall_error(const treefall_context *context)
{
    return context ? context->error.message : "out of memory";
}

void treefall_stop(treefall_context *context)
{
    context->stop = TF_STOP_REQUEST;
}

void treefall_close(treefall_context *context)
{
    if (!context || --context->users > 0)
        return;
    if (context->device) {
        tf_enter(context);
        tf_let_go(context->device, &context->transit);
        tf_let_go(context->device, &context->first_bad);
        context->device->ops->close(context->device);
        tf_leave(context, TF_OK);
    }
    if (context->own_locale)
        freelocale(context->own_locale);
    tf_document_free(&context->texts);
    free(context);
}
