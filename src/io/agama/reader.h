/* What the files of the reader share. Messages of failure start with a line. */
#ifndef TF_IO_AGAMA_READER_H
#define TF_IO_AGAMA_READER_H

#include "src/io/agama/agama.h"
#include "src/io/agama/ini.h"

typedef struct tf_agama_reader {
    const tf_agama_source *source;
    tf_field *field;
    tf_field_part **last_part; /* where the next is linked */
    size_t sections, bytes;    /* so far, for the limits */
    const char *name;          /* of the file under way */
    int depth;
    tf_error *error;
} tf_agama_reader;

/* Zeros. NULL with a message, which is a refusal's, beyond the limit or the host's memory. */
void *tf_agama_memory(tf_agama_reader *reader, size_t bytes);
#define TF_AGAMA_ALLOCATE(reader, pointer, count)                                                            \
    do {                                                                                                     \
        (pointer) = tf_agama_memory(reader, (count) * sizeof *(pointer));                                    \
        if (!(pointer))                                                                                      \
            return TF_BAD_INPUT;                                                                             \
    } while (0)

/* Reads a file that the one under way names. `*name` is then its own. */
TF_STATUS tf_agama_open(tf_agama_reader *reader, tf_slice written, const char **name, const char **text);

/* Leaves the value as it is if there is no such key. */
TF_STATUS tf_agama_number(tf_agama_reader *reader, tf_ini_section *section, const char *key, double *value);

/* modifiers.c. The first takes a constant, a table or a file's name. The second leaves `*modifier` as it is
 * if the section has none, and otherwise puts one within it. */
TF_STATUS tf_agama_quantity(tf_agama_reader *reader, const tf_ini_entry *entry, size_t width,
                            tf_time_table *table);
TF_STATUS tf_agama_modifiers(tf_agama_reader *reader, tf_ini_section *section, const tf_modifier **modifier);

/* expansions.c: each sets the part's potential and its table. */
TF_STATUS tf_agama_multipole(tf_agama_reader *reader, tf_ini_section *section, tf_field_part *part);
TF_STATUS tf_agama_cylspline(tf_agama_reader *reader, tf_ini_section *section, tf_field_part *part);

#endif
