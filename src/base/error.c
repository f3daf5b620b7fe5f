#include "src/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_cause(tf_error *error, const char *cause)
{
    const size_t used = strlen(error->message);
    if (snprintf(error->message + used, sizeof error->message - used, ": %s", cause) < 0)
        error->message[used] = '\0';
}

void tf_error_set(tf_error *error, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
}

void tf_error_set_errno(tf_error *error, const char *format, ...)
{
    const int cause = errno;
    va_list values;
    va_start(values, format);
    vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
    append_cause(error, strerror(cause));
}

tf_status tf_in_context(tf_status status, tf_error *error, const char *format, ...)
{
    if (status == TF_OK)
        return status;
    const tf_error cause = *error;
    va_list values;
    va_start(values, format);
    vsnprintf(error->message, sizeof error->message, format, values);
    va_end(values);
    append_cause(error, cause.message);
    return status;
}
