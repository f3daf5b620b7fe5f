/* Matter as if it were round: tables over radius. */
#ifndef TF_POTENTIALS_ROUND_MASS_H
#define TF_POTENTIALS_ROUND_MASS_H

#include "src/potentials/field.h"

enum { TF_NODES = 2048 };

/* Evenly in their logarithm. */
void tf_space_radii(double radius[TF_NODES], double inner, double outer);

/* An index into a table, and the share of the next entry. */
typedef struct tf_between {
    int index;
    double into;
} tf_between;

/* Beyond the ends of the entries, it gives those. */
tf_between tf_locate(double coordinate, int entries);
tf_between tf_locate_radius(const double radius[TF_NODES], double r);
double tf_interpolate(const double *values, tf_between at);

typedef enum tf_averaging {
    TF_OVER_SPHERES,
    TF_BY_ROTATION, /* discs and bars count by the circular speed in their planes */
    TF_HALO_ALONE   /* they do not count, and nor do a preset's bulges */
} tf_averaging;

/* Adds `factor` times G times the mass within each radius of a field's centre, without the field's own
 * amplitude. Parts that lie elsewhere are left out. */
void tf_add_round_mass(const tf_field *field, double time, tf_averaging how, double factor,
                       const double radius[TF_NODES], double GM[TF_NODES]);

/* Must not move once it is made. */
enum { TF_ROUND_FIELD_NODES = TF_NODES / 8 };
typedef struct tf_round_field {
    tf_field field;
    tf_field_part part;
    struct {
        tf_multipole_table head;
        tf_harmonic monopole;
        double grid[TF_ROUND_FIELD_NODES];
        tf_knot knots[TF_ROUND_FIELD_NODES];
    } table;
} tf_round_field;

/* The field of such a mass. */
void tf_make_round_field(tf_round_field *round, const double radius[TF_NODES], const double GM[TF_NODES]);

#endif
