#include "src/io/agama/ini.h"

#include <string.h>

static bool are_same(tf_slice a, tf_slice b)
{
    return a.length == b.length && strncasecmp(a.text, b.text, a.length) == 0;
}

bool tf_is_word(tf_slice slice, const char *word)
{
    return are_same(slice, (tf_slice){word, strlen(word)});
}

tf_status tf_index_ini(const char *text, tf_ini *ini, tf_error *error)
{
    ini->count = 0;
    tf_slice line;
    for (tf_line_cursor cursor = {text}; tf_next_line(&cursor, &line);) {
        if (line.length == 0 || *line.text != '[')
            continue;
        const char *end = memchr(line.text, ']', line.length);
        if (!end)
            return TF_REFUSE_LINE(cursor.number, error, "'%.*s' lacks its ]", TF_QUOTED(line));
        const tf_slice name = tf_trim((tf_slice){line.text + 1, (size_t)(end - line.text - 1)});
        if (strncasecmp(name.text, "Potential", strlen("Potential")) != 0)
            continue;
        if (ini->count == TF_MAX_SECTIONS)
            return TF_REFUSE_LINE(cursor.number, error, "a file may have at most %d potentials",
                                  TF_MAX_SECTIONS);
        ini->headings[ini->count++] = (tf_ini_heading){name, cursor};
    }
    return ini->count > 0 ? TF_OK : TF_REFUSE(error, "it has no section whose name begins with Potential");
}

bool tf_next_in_section(tf_line_cursor *cursor, tf_slice *line)
{
    tf_line_cursor ahead = *cursor;
    while (tf_next_line(&ahead, line) && (line->length == 0 || *line->text != '[')) {
        *cursor = ahead;
        if (line->length > 0)
            return true;
    }
    return false;
}

static tf_status add_entry(tf_ini_section *section, tf_slice line, size_t number, tf_error *error)
{
    const char *equals = memchr(line.text, '=', line.length);
    if (!equals)
        return TF_REFUSE_LINE(number, error, "expected key = value, not '%.*s'", TF_QUOTED(line));
    const size_t before = (size_t)(equals - line.text);
    const tf_ini_entry entry = {tf_trim((tf_slice){line.text, before}),
                                tf_trim((tf_slice){equals + 1, line.length - before - 1}), number};
    for (size_t k = 0; k < section->count; k++)
        if (are_same(section->entries[k].key, entry.key))
            return TF_REFUSE_LINE(number, error, "%.*s is given twice", TF_QUOTED(entry.key));
    if (entry.value.length == 0)
        return TF_REFUSE_LINE(number, error, "%.*s has no value", TF_QUOTED(entry.key));
    if (section->count == TF_MAX_KEYS)
        return TF_REFUSE_LINE(number, error, "a section may have at most %d keys", TF_MAX_KEYS);
    section->entries[section->count++] = entry;
    return TF_OK;
}

static tf_status add_lines(tf_line_cursor cursor, tf_ini_section *section, tf_error *error)
{
    for (tf_slice line; tf_next_in_section(&cursor, &line);) {
        section->lacks_parameters =
            section->lacks_parameters || tf_is_word(line, "#other parameters are not stored");
        if (tf_is_word(line, "Coefficients") || tf_is_word(line, "Timestamps")) {
            if (section->table.next)
                return TF_REFUSE_LINE(cursor.number, error, "%s", "the section has a table already");
            section->table_name = line;
            section->table = cursor;
            break;
        }
        if (*line.text != '#' && *line.text != ';')
            TF_TRY(add_entry(section, line, cursor.number, error));
    }
    return TF_OK;
}

tf_status tf_read_section(const tf_ini *ini, size_t heading, tf_ini_section *section, tf_error *error)
{
    *section = (tf_ini_section){.table_name = {""}};
    for (size_t k = 0; k < ini->count; k++) {
        if (!are_same(ini->headings[k].name, ini->headings[heading].name))
            continue;
        if (k < heading)
            return TF_OK;
        TF_TRY(add_lines(ini->headings[k].after, section, error));
    }
    section->line = ini->headings[heading].after.number;
    return TF_OK;
}

const tf_ini_entry *tf_take_key(tf_ini_section *section, const char *key)
{
    for (tf_ini_entry *entry = section->entries; entry < section->entries + section->count; entry++)
        if (tf_is_word(entry->key, key)) {
            entry->is_taken = true;
            return entry;
        }
    return NULL;
}
