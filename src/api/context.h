/* What the files of the public interface share. */
#ifndef TF_API_CONTEXT_H
#define TF_API_CONTEXT_H

#include <locale.h>
#include <stdatomic.h>

#include "kernels/physics/body.h"
#include "kernels/physics/convert.h"
#include "src/api/treefall.h"
#include "src/base/log.h"
#include "src/device/arena.h"
#include "src/io/yaml/document.h"

/* Device memory that grows on demand, and then loses its contents. Starts as {0}. */
typedef struct tf_growing {
    void *data;
    size_t bytes;
} tf_growing;

TF_STATUS tf_grow(tf_device *device, tf_growing *memory, size_t bytes, tf_error *error);
void tf_let_go(tf_device *device, tf_growing *memory);

enum { TF_MAX_USER_STAGES = 64 };

struct treefall_context {
    treefall_setup setup;
    tf_device *device;
    tf_log log;
    tf_error error;
    int users; /* the caller, and each open solver and run */
    atomic_int stop;

    /* The settings of the calling thread, which a call changes and puts back. */
    locale_t own_locale, callers_locale;
    int callers_threads, callers_gpu;

    tf_growing transit, first_bad; /* for arrays.c */
    tf_document texts;             /* owns what is copied of users' stages */
    const struct tf_user_kind *stages[TF_MAX_USER_STAGES];
    size_t stage_count;
};

/* Every call works between these two, and leaves for the time of a callback. The second passes a status on.
 */
void tf_enter(treefall_context *context);
int tf_leave(treefall_context *context, tf_status status);

/* Refuses a context whose opening failed, and keeps its message. */
static inline TF_STATUS tf_require_device(const treefall_context *context)
{
    return context->device ? TF_OK : TF_BAD_INPUT;
}

/* Copies a caller's struct that starts with its size. NULL stands for zeros. */
TF_STATUS tf_take_struct(void *own, size_t size, const void *given, const char *name, tf_error *error);

/* arrays.c: between the caller's arrays and the device. `name` is for messages. */

static inline tf_strided tf_doubles_at(const void *first, size_t row_bytes)
{
    return (tf_strided){(char *)first, (int64_t)row_bytes, sizeof(double)};
}

/* Refuses another shape, and memory that cannot be used. */
TF_STATUS tf_check_array(treefall_context *context, const treefall_array *array, const char *name,
                         int64_t rows, int width);

/* The array becomes `from` of the conversion, whose `least` it must respect before anything is written. An
 * array of one row may serve for all, if `may_repeat`. */
TF_STATUS tf_import(treefall_context *context, const treefall_array *array, const char *name, bool may_repeat,
                    tf_conversion work);

/* The array becomes `to`. */
TF_STATUS tf_export(treefall_context *context, const treefall_array *array, const char *name,
                    tf_conversion work);

/* Either array may be NULL. */
TF_STATUS tf_export_forces(treefall_context *context, const tf_force *force, size_t stride, uint32_t count,
                           const treefall_array *acceleration, const treefall_array *potential);

tf_strided tf_strided_of(const treefall_array *array);

#endif
