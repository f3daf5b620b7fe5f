#include "src/engine/run.h"

#include <math.h>
#include <stdio.h>

int tf_run_add_timer(tf_run *run, const char *stage, const char *part)
{
    if (run->timer_count == TF_MAX_TIMERS)
        return 0;
    tf_word *name = &run->timer_names[run->timer_count];
    snprintf(name->text, sizeof name->text, "%s%s%s", stage, part ? ": " : "", part ? part : "");
    return run->timer_count++;
}

void tf_run_list(tf_run *run, const char *what, const char *whose, double count)
{
    tf_text_add(&run->contents, "# %s:%*s%.0f%s%s\n", what, (int)fmax(9 - (double)strlen(what), 1), "", count,
                whose ? " of " : "", whose ? whose : "");
}
