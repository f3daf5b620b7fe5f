/* Reads the potential files of Agama (Vasiliev 2019). docs/fields.md says what is taken, and the limits. */
#ifndef TF_IO_AGAMA_AGAMA_H
#define TF_IO_AGAMA_AGAMA_H

#include "src/io/yaml/document.h"
#include "src/potentials/field.h"

typedef struct tf_agama_source {
    /* Gives a file's text as tf_read_lines does, to last as long as `memory`. `name` is relative to the first
     * file's directory, unless it is absolute. */
    tf_status (*read)(void *context, const char *name, const char **text, tf_error *error);
    void *context;
    tf_document *memory;
    double G; /* in the files' units */
} tf_agama_source;

/* Sets the field's parts, each under `outer`. */
TF_STATUS tf_read_agama(const tf_agama_source *source, const char *name, const tf_modifier *outer,
                        tf_field *field, tf_error *error);

#endif
