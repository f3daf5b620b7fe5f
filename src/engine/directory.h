/* The directory that holds one run's files. */
#ifndef TF_ENGINE_DIRECTORY_H
#define TF_ENGINE_DIRECTORY_H

#include "src/base/log.h"
#include "src/io/files.h"

#define TF_RESOLVED_PIPELINE "pipeline.yaml"

/* Starts as {0}. */
typedef struct tf_directory {
    tf_path path;
    size_t existing_length; /* of the leading part of the path that was there before */
    bool is_claimed;
} tf_directory;

/* Creates the directory, or takes an empty one. With `fresh`, an earlier run there is first moved aside. */
TF_STATUS tf_directory_claim(tf_directory *directory, const char *path, bool fresh, const tf_log *log,
                             tf_error *error);

/* Removes the directories that the claim created, if nothing was written to them. */
void tf_directory_release(tf_directory *directory);

#endif
