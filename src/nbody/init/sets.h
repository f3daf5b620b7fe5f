/* Sets of inits, with a bit for each stage. Those that are placed alike move as one. */
#ifndef TF_NBODY_INIT_SETS_H
#define TF_NBODY_INIT_SETS_H

#include "src/nbody/init.h"
#include "src/nbody/paths.h"

/* NULL unless the stage of that number is in the set, which has a bit for each. */
tf_init *tf_init_in(const tf_run *run, uint64_t set, size_t number);

uint64_t tf_bit_of(const tf_run *run, const tf_stage *stage);

const tf_stage *tf_first_of(const tf_run *run, uint64_t set);

/* The inits that move as one with this. */
uint64_t tf_inits_placed_as(const tf_run *run, const tf_stage *stage);

/* Of each group, at its first stage; otherwise 0. */
uint64_t tf_inits_led_by(const tf_run *run, const tf_stage *stage);

double tf_mass_of_inits(const tf_run *run, uint64_t group);

/* Their mass, taken as round, from far within the smallest of its inits to far beyond the largest. */
TF_STATUS tf_weigh_inits(const tf_run *run, uint64_t group, double radius[TF_NODES], double GM[TF_NODES],
                         tf_error *error);

/* Whether their bodies pull. */
bool tf_are_live(const tf_run *run, uint64_t group);

TF_STATUS tf_make_init_friction(const tf_run *run, const tf_satellite *satellite, tf_friction **made,
                                tf_stage **host, tf_error *error);

TF_STATUS tf_tabulate_for_init(const tf_init *self, tf_friction *friction, const tf_field *host,
                               const double centre[3], tf_error *error);

bool tf_has_live_neighbours(const tf_run *run, uint64_t group);

#define TF_FOR_EACH_INIT(init, run, set)                                                                     \
    for (size_t number_ = 0; number_ < (run)->pipeline->stage_count; number_++)                              \
        for (tf_init *init = tf_init_in(run, set, number_); init; init = NULL)

#endif
