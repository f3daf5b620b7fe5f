/* The run's record of which numbered files are its own, so that it removes and replaces no others.
 *
 * A name is entered before its file is written. The ledger is never synced: a file that it has lost is set
 * aside instead of being removed, which does no harm. Only rank 0 keeps it. */
#ifndef TF_ENGINE_LEDGER_H
#define TF_ENGINE_LEDGER_H

#include "src/base/log.h"
#include "src/io/numbered.h"

#define TF_LEDGER_FILE ".treefall-ledger"

/* The files of one series that the run has written and not removed: first <= number < limit. */
typedef struct tf_ledger_entry {
    const char *directory;
    const tf_numbered *names;
    const tf_log *log;
    size_t line; /* in the file */
    int64_t first, limit;
} tf_ledger_entry;

/* Sets `first` and `limit` to what an earlier start left, or to 0. */
TF_STATUS tf_ledger_read(tf_ledger_entry *entry, tf_error *error);
TF_STATUS tf_ledger_write(const tf_ledger_entry *entry, tf_error *error);

/* Removes the run's own files from `count` on, and says so. Sets aside any others below `coming`, the number
 * that the series will reach. */
TF_STATUS tf_ledger_roll_back(tf_ledger_entry *entry, int64_t count, int64_t coming, tf_error *error);

/* Enters the next file, and sets aside whatever has its name. */
TF_STATUS tf_ledger_enter(tf_ledger_entry *entry, int64_t number, tf_error *error);

/* Moves a file that is not the run's, with any parts, into a directory aside.1, aside.2, ... beside it. */
TF_STATUS tf_set_aside(const char *directory, const char *name, const tf_log *log, tf_error *error);

#endif
