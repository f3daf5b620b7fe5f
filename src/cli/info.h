/* What the files of treefall info share. A description is made in both forms at once, and one is printed. */
#ifndef TF_CLI_INFO_H
#define TF_CLI_INFO_H

#include "src/cli/cli.h"
#include "src/io/json.h"
#include "src/io/snapshots/read.h"

typedef struct tf_description {
    tf_text plain;
    tf_json json;
    tf_units units; /* of the times in the plain form */
} tf_description;

TF_STATUS tf_describe_bodies(const tf_input *input, tf_description *description, tf_error *error);

#endif
