#define TF_BITS 64
#include "kernels/cpu/grow.h"
