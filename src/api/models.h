/* The models that pipelines may name. */
#ifndef TF_API_MODELS_H
#define TF_API_MODELS_H

#include "src/pipeline/stage.h"

/* Ends with NULL. The first is the default. */
extern const tf_model *const tf_models[];

#endif
