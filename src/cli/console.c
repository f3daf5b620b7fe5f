#include "src/cli/console.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/host.h"

void tf_console_clear(tf_console *console)
{
    if (console->shows_bar)
        fputs("\r\033[K", stderr);
    console->shows_bar = false;
}

static void say(void *context, tf_severity severity, const char *message)
{
    tf_console *console = context;
    if (severity == TF_NOTE ? console->is_quiet : console->is_silent)
        return;
    tf_console_clear(console);
    fprintf(stderr, "%s%s\n", severity == TF_WARNING ? "warning: " : "", message);
}

tf_log tf_console_open(tf_console *console, bool quiet)
{
    const char *terminal = getenv("TERM");
    *console =
        (tf_console){.is_quiet = quiet,
                     .is_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0)};
    return (tf_log){say, console};
}

/* Lines in a log thin out as the run goes on, to one in ten minutes. */
static double pause_after(const tf_console *console, double elapsed)
{
    return console->is_terminal ? 0.2 : fmin(fmax(elapsed / 4, 10), 600);
}

void tf_console_progress(void *context, const tf_run *run)
{
    tf_console *console = context;
    const tf_clock *clock = &run->clock;
    const double now = tf_wall_seconds(), step = tf_clock_progress(clock), steps = (double)clock->steps;
    if (!console->is_stepping) {
        console->is_stepping = true;
        console->first_step = step;
        console->first_seconds = now;
        console->next_seconds = now + pause_after(console, 0);
    }
    if (console->is_quiet || now < console->next_seconds)
        return;
    const double elapsed = now - console->first_seconds, done = step / steps;
    const double left = elapsed * (steps - step) / (step - console->first_step);
    console->next_seconds = now + pause_after(console, elapsed);

    static const char full[] = "####################", empty[] = "....................";
    const int filled = (int)(done * (sizeof full - 1));
    if (console->is_terminal)
        fprintf(stderr, "\r[%.*s%s] ", filled, full, empty + filled);
    fprintf(stderr, "%3.0f%%  time %s  step %" PRId64 "/%" PRId64 "  %s left%s", floor(100 * done),
            tf_quantity(tf_clock_time(clock), 6, TF_TIME, clock->units).text, clock->step, clock->steps,
            tf_duration(left).text, console->is_terminal ? "\033[K" : "\n");
    console->shows_bar = console->is_terminal;
}

void tf_console_timings(tf_console *console, const tf_run *run)
{
    if (console->is_quiet)
        return;
    tf_console_clear(console);
    const double *seconds = run->device->seconds,
                 passes = tf_clock_progress(&run->clock) - console->first_step + (console->first_step == 0);
    double total = 0;
    for (int timer = 0; timer < run->timer_count; timer++)
        total += seconds[timer];
    fprintf(stderr, "\n%-28s %10s %10s %7s\n", "stage", "seconds", "ms/step", "share");
    for (int timer = 0; timer <= run->timer_count; timer++) {
        const double spent = timer < run->timer_count ? seconds[timer] : total;
        fprintf(stderr, "%-28s %10.3f %10.3f %6.1f%%\n",
                timer < run->timer_count ? run->timer_names[timer].text : "total", spent,
                1e3 * spent / fmax(passes, 1), 100 * spent / total);
    }
}
