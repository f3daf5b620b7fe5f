#define TF_BITS 32
#include "kernels/cpu/grow.h"
