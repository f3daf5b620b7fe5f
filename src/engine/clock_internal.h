/* What clock.c needs of scale_clock.c. */
#ifndef TF_ENGINE_CLOCK_INTERNAL_H
#define TF_ENGINE_CLOCK_INTERNAL_H

#include "src/engine/clock.h"

/* Once a step has ended. */
void tf_scale_clock_step(tf_clock *clock);

/* Of two scale factors, allowing for round-off. */
bool tf_is_no_later(double a, double than);

bool tf_scale_clock_is_due(const tf_clock *clock, tf_schedule schedule);
int64_t tf_scale_clock_outputs(const tf_clock *clock, tf_schedule schedule);

#endif
