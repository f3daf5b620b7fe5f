/* Notes, warnings and progress, on standard error: a bar on a terminal, an occasional plain line in a log. */
#ifndef TF_CLI_CONSOLE_H
#define TF_CLI_CONSOLE_H

#include "src/engine/run.h"

typedef struct tf_console {
    bool is_quiet, is_silent; /* the second holds back warnings too: one rank speaks for all */
    bool is_terminal, shows_bar, is_stepping;
    double first_step, first_seconds, next_seconds;
} tf_console;

tf_log tf_console_open(tf_console *console, bool quiet);
void tf_console_progress(void *context, const tf_run *run);
void tf_console_clear(tf_console *console);

/* The closing table of time for each stage. */
void tf_console_timings(tf_console *console, const tf_run *run);

#endif
