/* King's (1966) lowered isothermal spheres. */
#ifndef TF_ICS_KING_H
#define TF_ICS_KING_H

#include "src/ics/eddington.h"

/* Makes a King model of unit mass and virial radius. Returns its tidal radius, which is the last node, over
 * its King radius. */
double tf_make_king(tf_sphere *sphere, double central_depth);

#endif
