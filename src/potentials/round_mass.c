#include "src/potentials/round_mass.h"

#include "src/potentials/multipole.h"

void tf_space_radii(double radius[TF_NODES], double inner, double outer)
{
    for (int i = 0; i < TF_NODES; i++)
        radius[i] = inner * pow(outer / inner, i / (TF_NODES - 1.0));
}

tf_between tf_locate(double coordinate, int entries)
{
    const double clipped = fmin(fmax(coordinate, 0), entries - 1), index = fmin(floor(clipped), entries - 2);
    return (tf_between){(int)index, clipped - index};
}

tf_between tf_locate_radius(const double radius[TF_NODES], double r)
{
    return tf_locate(log(r / radius[0]) / log(radius[1] / radius[0]), TF_NODES);
}

double tf_interpolate(const double *values, tf_between at)
{
    return values[at.index] + at.into * (values[at.index + 1] - values[at.index]);
}

enum { LATITUDES = 48, MOST_DIRECTIONS = 4 * LATITUDES };

static bool is_flat(tf_potential_kind kind)
{
    return kind == TF_DISC_POTENTIAL || kind == TF_BAR_POTENTIAL || kind == TF_CYLSPLINE_POTENTIAL;
}

static bool is_round(const tf_potential_term *term, const tf_placement *placement)
{
    const double(*rows)[3] = placement->matrix, size = tf_inner(rows[0], rows[0]);
    return (term->kind <= TF_NFW_POTENTIAL || term->kind == TF_POWER_LAW_POTENTIAL) &&
           fabs(tf_inner(rows[1], rows[1]) - size) + fabs(tf_inner(rows[2], rows[2]) - size) < 1e-12 * size;
}

/* A Fibonacci lattice about the term's own axis, or a ring in its plane. Returns how many there are. */
static int list_directions(const tf_potential_term *term, const tf_placement *placement, bool is_in_plane,
                           double directions[MOST_DIRECTIONS][3])
{
    const int count = is_round(term, placement) ? 1 : is_in_plane ? LATITUDES : MOST_DIRECTIONS;
    for (int k = 0; k < count; k++) {
        const double z = is_in_plane ? 0 : (2 * k + 1.0) / count - 1,
                     angle = M_PI * k * (is_in_plane ? 2.0 / count : 3 - sqrt(5)),
                     own[3] = {sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
        memset(directions[k], 0, sizeof directions[k]);
        for (int a = 0; a < 3; a++)
            for (int b = 0; b < 3; b++)
                directions[k][b] += own[a] * placement->matrix[a][b] /
                                    sqrt(tf_inner(placement->matrix[a], placement->matrix[a]));
    }
    return count;
}

static void add_term(const tf_potential *lone, const tf_placement *placement, bool is_in_plane, double factor,
                     const double radius[TF_NODES], double GM[TF_NODES])
{
    double directions[MOST_DIRECTIONS][3];
    const int count = list_directions(lone->terms, placement, is_in_plane, directions);
#pragma omp parallel for if (count > 1)
    for (int i = 0; i < TF_NODES; i++)
        for (int k = 0; k < count; k++) {
            const double *n = directions[k], x[3] = {radius[i] * n[0], radius[i] * n[1], radius[i] * n[2]};
            tf_force force = {{0}};
            tf_add_placed(&force, lone, placement, x);
            GM[i] -= factor * radius[i] * tf_inner(x, force.acceleration) / count;
        }
}

void tf_add_round_mass(const tf_field *field, double time, tf_averaging how, double factor,
                       const double radius[TF_NODES], double GM[TF_NODES])
{
    for (const tf_field_part *part = field->parts; part; part = part->next) {
        const tf_placement placement = tf_place_part(part, time);
        tf_potential lone = part->potential;
        lone.count = 1;
        for (int k = 0; k < part->potential.count && placement.amplitude != 0 &&
                        tf_inner(placement.shift, placement.shift) == 0;
             k++) {
            const tf_potential_kind kind = (lone.terms[0] = part->potential.terms[k]).kind;
            if (kind != TF_SLOPE_POTENTIAL && (how != TF_HALO_ALONE || (k >= part->bulges && !is_flat(kind))))
                add_term(&lone, &placement, how == TF_BY_ROTATION && is_flat(kind), factor, radius, GM);
        }
    }
}

void tf_make_round_field(tf_round_field *round, const double radius[TF_NODES], const double GM[TF_NODES])
{
    enum { EVERY = TF_NODES / TF_ROUND_FIELD_NODES };
    const double step = log(radius[1] / radius[0]);
    double potential[TF_ROUND_FIELD_NODES][2], slope[TF_ROUND_FIELD_NODES][2],
        depth = GM[TF_NODES - 1] / radius[TF_NODES - 1];
    for (int i = TF_NODES - 2; i >= 0; i--) {
        depth += step * (GM[i] / radius[i] + GM[i + 1] / radius[i + 1]) / 2;
        potential[i / EVERY][0] = slope[i / EVERY][0] = radius[i];
        potential[i / EVERY][1] = -depth;
        slope[i / EVERY][1] = GM[i] / (radius[i] * radius[i]);
    }
    tf_make_multipole(&(tf_multipole_input){TF_ROUND_FIELD_NODES, 0, *potential, *slope},
                      (tf_multipole_table *)&round->table);
    round->part = (tf_field_part){{1, {{TF_MULTIPOLE_POTENTIAL}}, &round->table}};
    round->field.parts = &round->part;
}
