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

static void add_kept(tf_run *run, const tf_kept *kept)
{
    if (run->kept_count < TF_MAX_KEPT)
        run->kept[run->kept_count] = *kept;
    run->kept_count++;
}

void tf_keep(tf_run *run, const char *owner, const char *name, tf_array value, const int64_t *rows_in_use)
{
    const tf_kept kept = {tf_kept_name(owner, name), value, rows_in_use};
    add_kept(run, &kept);
    if (run->is_resuming && !run->is_planning_added) {
        value.rows = rows_in_use ? (size_t)*rows_in_use : value.rows;
        tf_h5_read(&run->resumed, kept.name.text, value);
    }
}

void tf_keep_if(tf_run *run, bool is_held, const char *owner, const char *name, tf_array value)
{
    if (is_held)
        tf_keep(run, owner, name, value, NULL);
    else
        add_kept(run, &(tf_kept){tf_kept_name(owner, name), value});
}

void tf_keep_if_held(tf_run *run, const char *owner, const char *name, tf_array value)
{
    tf_keep_if(run, run->is_resuming && tf_h5_has(&run->resumed, tf_kept_name(owner, name).text, NULL), owner,
               name, value);
}

void tf_keep_since(tf_run *run, int version, const char *owner, const char *name, tf_array value)
{
    tf_keep_if(run, run->is_resuming && tf_checkpoint_version(&run->resumed) >= version, owner, name, value);
}

void tf_keep_for_ranks(tf_run *run, const char *owner, const char *name, tf_array value)
{
    tf_keep_if(run, run->is_resuming && tf_checkpoint_ranks(&run->resumed) == run->ranks, owner, name, value);
}
