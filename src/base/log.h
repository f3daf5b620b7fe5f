/* Where a run's remarks go. The library never prints: the program supplies the function that does. */
#ifndef TF_BASE_LOG_H
#define TF_BASE_LOG_H

#include "src/base/error.h"

typedef enum tf_severity { TF_NOTE, TF_WARNING } tf_severity;

typedef struct tf_log {
    void (*say)(void *context, tf_severity severity, const char *message);
    void *context;
} tf_log;

void tf_say(const tf_log *log, tf_severity severity, const char *format, ...) TF_PRINTF(3, 4);

#endif
