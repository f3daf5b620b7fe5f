#include "src/base/log.h"

#include <stdarg.h>
#include <stdio.h>

void tf_say(const tf_log *log, tf_severity severity, const char *format, ...)
{
    char message[sizeof(tf_error)];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    if (log->say)
        log->say(log->context, severity, message);
}
