#include "src/api/models.h"

#include "src/nbody/model.h"
#include "src/vegetation/vegetation.h"

const tf_model *const tf_models[] = {&tf_nbody_model, &tf_vegetation_model, NULL};
