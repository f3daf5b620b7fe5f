/* The choice of a device. */
#ifndef TF_ENGINE_BACKEND_H
#define TF_ENGINE_BACKEND_H

#include "src/base/device.h"
#include "src/base/log.h"
#include "src/base/team.h"

/* Says which device it took. `threads` is for the CPU; 0 takes all. */
TF_STATUS tf_open_device(tf_backend backend, int threads, tf_team *team, const tf_log *log,
                         tf_device **device, tf_error *error);

#endif
