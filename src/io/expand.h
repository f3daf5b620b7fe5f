/* Paths as people type them in a shell. */
#ifndef TF_IO_EXPAND_H
#define TF_IO_EXPAND_H

#include "src/io/files.h"

/* Replaces a leading ~ or ~user. A path that exists as it is written stays. */
TF_STATUS tf_expand_home(tf_path *path, const char *typed, tf_error *error);

/* Also replaces ${name}, $NAME, and a $name that starts the path or follows a slash. Refuses a variable that
 * is unset or empty. */
TF_STATUS tf_expand_path(tf_path *path, const char *typed, tf_error *error);

#endif
