/* King's (1966) lowered isothermal spheres. */
#ifndef TF_ICS_KING_H
#define TF_ICS_KING_H

#include "src/ics/eddington.h"

/* With a mass and a virial radius of 1; the last node is the tidal radius. Returns that over the King radius.
 */
double tf_make_king(tf_sphere *sphere, double central_depth);

#endif
