#include "src/engine/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A line has the series' pattern, such as frame_*.png, and two numbers. Lines have one length, so that each
 * can be written in place. */
enum { PATTERN_BYTES = 85, LINE_BYTES = 128 };

typedef struct line {
    char text[LINE_BYTES + 1];
} line;

static line line_of(const tf_ledger_entry *entry)
{
    char pattern[PATTERN_BYTES + 1];
    line made;
    snprintf(pattern, sizeof pattern, "%s*%s", entry->names->prefix, entry->names->suffix);
    snprintf(made.text, sizeof made.text, "%-*s %20" PRId64 " %20" PRId64 "\n", PATTERN_BYTES, pattern,
             entry->first, entry->limit);
    return made;
}

tf_status tf_ledger_read(tf_ledger_entry *entry, tf_error *error)
{
    tf_path path;
    TF_TRY(tf_path_format(&path, error, "%s/" TF_LEDGER_FILE, entry->directory));
    entry->first = entry->limit = 0;
    FILE *file = fopen(path.text, "rbe");
    if (!file)
        return errno == ENOENT ? TF_OK : TF_FAIL_ERRNO(error, "cannot read %s", path.text);
    const line wanted = line_of(entry);
    for (line found = {""}; fread(found.text, LINE_BYTES, 1, file) == 1;)
        if (memcmp(found.text, wanted.text, PATTERN_BYTES) == 0) {
            char *rest = NULL;
            entry->first = strtoll(found.text + PATTERN_BYTES, &rest, 10);
            entry->limit = strtoll(rest, NULL, 10);
        }
    fclose(file);
    return TF_OK;
}

tf_status tf_ledger_write(const tf_ledger_entry *entry, tf_error *error)
{
    tf_path path;
    TF_TRY(tf_path_format(&path, error, "%s/" TF_LEDGER_FILE, entry->directory));
    const int file = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return TF_FAIL_ERRNO(error, "cannot create %s", path.text);
    const tf_status status = lseek(file, (off_t)(entry->line * LINE_BYTES), SEEK_SET) < 0
                                 ? TF_FAIL_ERRNO(error, "cannot write %s", path.text)
                                 : tf_write_all(file, path.text, line_of(entry).text, LINE_BYTES, error);
    return tf_close_after(status, file, path.text, error);
}

static tf_status move_if_there(const char *from, const char *to, tf_error *error)
{
    return !tf_exists(from) || rename(from, to) == 0 ? TF_OK : TF_FAIL_ERRNO(error, "cannot move %s", from);
}

tf_status tf_set_aside(const char *directory, const char *name, const tf_log *log, tf_error *error)
{
    tf_path path, parts, new_path, new_parts;
    TF_TRY(tf_path_format(&path, error, "%s/%s", directory, name));
    TF_TRY(tf_parts_path(&parts, path.text, error));
    const bool has_parts = tf_may_have_parts(name) && tf_exists(parts.text);
    if (!tf_exists(path.text) && !has_parts)
        return TF_OK;
    int number = 0;
    do {
        TF_TRY(tf_path_format(&new_path, error, "%s/aside.%d/%s", directory, ++number, name));
        TF_TRY(tf_parts_path(&new_parts, new_path.text, error));
    } while (tf_exists(new_path.text) || tf_exists(new_parts.text));
    TF_TRY(tf_make_directories(tf_parent_of(new_path.text).text, error));
    TF_TRY(move_if_there(path.text, new_path.text, error));
    if (has_parts)
        TF_TRY(move_if_there(parts.text, new_parts.text, error));
    tf_say(log, TF_WARNING,
           "the run needs the name %s, and has no record of writing that file: moved it to %s", name,
           new_path.text);
    return TF_OK;
}

static tf_status set_aside_number(const tf_ledger_entry *entry, int64_t number, tf_error *error)
{
    return tf_set_aside(entry->directory, tf_numbered_name(entry->names, number).text, entry->log, error);
}

static tf_status remove_own(const tf_ledger_entry *entry, int64_t first, tf_error *error)
{
    int64_t last = 0;
    TF_TRY(tf_find_numbered(entry->directory, entry->names, entry->limit, &last, error));
    TF_TRY(tf_remove_unfinished(entry->directory, entry->names, first, entry->limit, error));
    TF_TRY(tf_remove_numbered(entry->directory, entry->names, first, entry->limit, error));
    if (last >= first)
        tf_say(entry->log, TF_NOTE,
               "removed %s%s%s, which the run had written after the state that it resumes",
               tf_numbered_name(entry->names, first).text, last > first ? " to " : "",
               last > first ? tf_numbered_name(entry->names, last).text : "");
    return TF_OK;
}

tf_status tf_ledger_roll_back(tf_ledger_entry *entry, int64_t count, int64_t coming, tf_error *error)
{
    TF_TRY(remove_own(entry, count, error));
    entry->limit = count;
    for (int64_t number = coming;;) {
        TF_TRY(tf_find_numbered(entry->directory, entry->names, number, &number, error));
        if (number < count)
            return TF_OK;
        TF_TRY(set_aside_number(entry, number, error));
    }
}

tf_status tf_ledger_enter(tf_ledger_entry *entry, int64_t number, tf_error *error)
{
    TF_TRY(set_aside_number(entry, number, error));
    entry->limit = number + 1;
    return tf_ledger_write(entry, error);
}
