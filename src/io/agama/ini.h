/* The sections of Agama's files. Names and keys have no case, and sections of one name are one. */
#ifndef TF_IO_AGAMA_INI_H
#define TF_IO_AGAMA_INI_H

#include "src/io/rows.h"

enum { TF_MAX_SECTIONS = 256, TF_MAX_KEYS = 32 };

typedef struct tf_ini_entry {
    tf_slice key, value;
    size_t line;
    bool is_taken;
} tf_ini_entry;

typedef struct tf_ini_section {
    size_t line, count;
    tf_ini_entry entries[TF_MAX_KEYS];
    tf_slice table_name;   /* "Coefficients" or "Timestamps", or nothing */
    tf_line_cursor table;  /* the lines after that */
    bool lacks_parameters; /* as an export says of itself */
} tf_ini_section;

typedef struct tf_ini_heading {
    tf_slice name;
    tf_line_cursor after;
} tf_ini_heading;

/* The headings whose names begin with "Potential". */
typedef struct tf_ini {
    size_t count;
    tf_ini_heading headings[TF_MAX_SECTIONS];
} tf_ini;

bool tf_is_word(tf_slice slice, const char *word);

/* Messages of failure start with the line. */
TF_STATUS tf_index_ini(const char *text, tf_ini *ini, tf_error *error);

/* The section has no line if an earlier heading has the same name. */
TF_STATUS tf_read_section(const tf_ini *ini, size_t heading, tf_ini_section *section, tf_error *error);

/* Marks a key as understood. NULL if there is none. */
const tf_ini_entry *tf_take_key(tf_ini_section *section, const char *key);

/* As tf_next_line, but it passes over blank lines and ends with the section. */
bool tf_next_in_section(tf_line_cursor *cursor, tf_slice *line);

#define TF_REFUSE_LINE(line, error, format, ...) TF_REFUSE(error, "line %zu: " format, line, __VA_ARGS__)
#define TF_QUOTED(slice) (int)((slice).length < 60 ? (slice).length : 60), (slice).text

#endif
