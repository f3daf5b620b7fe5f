/* The values that take the document's memory. Those in files are left for the plan to read. */
#ifndef TF_PIPELINE_OPTIONS_INTERNAL_H
#define TF_PIPELINE_OPTIONS_INTERNAL_H

#include "src/pipeline/options.h"

TF_STATUS tf_parse_time_table(const tf_option *option, const tf_node *node, const tf_option_context *context,
                              tf_time_table *table, tf_error *error);
TF_STATUS tf_parse_times(const tf_option *option, const tf_node *node, const tf_option_context *context,
                         tf_times *times, tf_error *error);
TF_STATUS tf_parse_ids(const tf_node *node, const tf_option_context *context, tf_ids *ids, tf_error *error);

#endif
