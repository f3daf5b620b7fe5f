/* The choice of a device. */
#ifndef TF_DEVICE_OPEN_H
#define TF_DEVICE_OPEN_H

#include "src/base/device.h"
#include "src/base/log.h"
#include "src/comm/comm.h"

/* Says which device it took. `threads` is for the CPU; 0 takes all. */
TF_STATUS tf_open_device(tf_backend backend, int threads, tf_comm *comm, const tf_log *log,
                         tf_device **device, tf_error *error);

/* For a process on its own. `gpu` is as in tf_cuda_open. */
TF_STATUS tf_open_device_at(tf_backend backend, int threads, int gpu, const tf_log *log, tf_device **device,
                            tf_error *error);

#endif
