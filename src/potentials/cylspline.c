#include "src/potentials/cylspline.h"

#include "src/potentials/splines.h"

enum { POTENTIAL, BY_R, BY_Z };

static bool is_mirrored(const tf_cylspline_input *input)
{
    return input->z[0] == 0;
}

/* The table's sizes and terms. */
static tf_cylspline_table outline(const tf_cylspline_input *input)
{
    tf_cylspline_table table = {input->rings, is_mirrored(input) ? 2 * input->layers - 1 : input->layers};
    for (int order = 0; order <= TF_MAX_ORDER; order++)
        for (int m = -order; m <= order; m += TF_MAX(2 * order, 1))
            if (input->blocks[POTENTIAL][m + TF_MAX_ORDER])
                table.m[table.terms++] = m;
    return table;
}

size_t tf_cylspline_bytes(const tf_cylspline_input *input)
{
    const tf_cylspline_table table = outline(input);
    return sizeof table + (table.rings + table.layers) * sizeof(double) +
           table.rings * table.layers * table.terms * sizeof(tf_plane_knot);
}

/* These two go by the layers of the table. */
static double height_of(const tf_cylspline_input *input, size_t layer)
{
    const size_t middle = is_mirrored(input) ? input->layers - 1 : 0;
    return layer < middle ? -input->z[middle - layer] : input->z[layer - middle];
}

static double given(const tf_cylspline_input *input, int block, int m, size_t ring, size_t layer)
{
    const size_t middle = is_mirrored(input) ? input->layers - 1 : 0;
    const double *values = input->blocks[block][m + TF_MAX_ORDER];
    if (!values)
        return 0;
    return layer < middle ? (block == BY_Z ? -1 : 1) * values[ring * input->layers + middle - layer]
                          : values[ring * input->layers + layer - middle];
}

/* Least squares by Givens rotations: takes one more equation into the triangle. Its last column is the right
 * side. */
static void add_equation(double triangle[TF_OUTER_TERMS][TF_OUTER_TERMS + 1], double row[TF_OUTER_TERMS + 1])
{
    for (int l = 0; l < TF_OUTER_TERMS; l++) {
        const double size = hypot(triangle[l][l], row[l]);
        if (size == 0)
            continue;
        const double cosine = triangle[l][l] / size, sine = row[l] / size;
        for (int k = l; k <= TF_OUTER_TERMS; k++) {
            const double kept = cosine * triangle[l][k] + sine * row[k];
            row[k] = cosine * row[k] - sine * triangle[l][k];
            triangle[l][k] = kept;
        }
    }
}

/* Fits the harmonics to the nodes on the cylinder's surface, and then drops the odd ones. */
static void fit_outside(const tf_cylspline_input *input, tf_cylspline_table *table)
{
    double triangle[TF_OUTER_TERMS][TF_OUTER_TERMS + 1] = {{0}};
    for (size_t ring = 0; ring < table->rings; ring++)
        for (size_t layer = 0; layer < table->layers;
             layer += ring + 1 < table->rings ? table->layers - 1 : 1) {
            double row[TF_OUTER_TERMS + 1] = {[TF_OUTER_TERMS] = given(input, POTENTIAL, 0, ring, layer)};
            for (int l = 0; l < TF_OUTER_TERMS; l++) {
                table->outer[l] = 1;
                row[l] = tf_beyond_the_cylinder(table, (double[]){input->R[ring], 0, height_of(input, layer)})
                             .potential;
                table->outer[l] = 0;
            }
            add_equation(triangle, row);
        }
    for (int l = TF_OUTER_TERMS - 1; l >= 0; l--) {
        double rest = triangle[l][TF_OUTER_TERMS];
        for (int k = l + 1; k < TF_OUTER_TERMS; k++)
            rest -= triangle[l][k] * table->outer[k];
        table->outer[l] = triangle[l][l] != 0 ? rest / triangle[l][l] : 0;
    }
    for (int l = 1; l < TF_OUTER_TERMS; l += 2)
        table->outer[l] = 0;
}

/* The scale is that of a sphere with the same mass and the same depth. */
static void choose_scaling(const tf_cylspline_input *input, tf_cylspline_table *table)
{
    const size_t middle =
        is_mirrored(input) ? input->layers - 1 : TF_MIN((input->layers + 1) / 2, input->layers - 1);
    const double outside = tf_beyond_the_cylinder(table, (double[]){0, 0, table->radius}).potential,
                 centre = given(input, POTENTIAL, 0, 0, middle);
    table->scale = outside < 0 && centre < 0 ? table->radius * outside / centre : input->R[input->rings / 2];
    table->is_scaled = true;
    for (size_t node = 0; node < input->rings * input->layers; node++)
        table->is_scaled = table->is_scaled && input->blocks[POTENTIAL][TF_MAX_ORDER][node] < 0;
}

static tf_plane_knot knot_at(const tf_cylspline_input *input, const tf_cylspline_table *table, int m,
                             size_t ring, size_t layer)
{
    const double first = given(input, POTENTIAL, 0, ring, layer);
    double f[3];
    for (int block = POTENTIAL; block <= BY_Z; block++)
        f[block] = given(input, block, m, ring, layer) / (table->is_scaled ? first : 1);
    for (int block = BY_R; block <= BY_Z && table->is_scaled && m != 0; block++)
        f[block] -= f[POTENTIAL] * given(input, block, 0, ring, layer) / first;
    return (tf_plane_knot){{{{table->is_scaled && m == 0 ? log(-first) : f[POTENTIAL],
                              f[BY_R] * hypot(input->R[ring], table->scale)}},
                            {{f[BY_Z] * hypot(height_of(input, layer), table->scale)}}}};
}

/* One term's knots. */
typedef struct plane {
    const tf_cylspline_table *table;
    const double *rings, *layers;
    tf_plane_knot *knots;
} plane;

static double *derivative(const plane *p, size_t ring, size_t layer, int by_R, int by_z)
{
    return &p->knots[(ring * p->table->layers + layer) * p->table->terms].by_z[by_z].of_order[by_R];
}

typedef enum spline { NATURAL, LEVEL_AT_FIRST, QUINTIC } spline;

/* Fits every line of knots along one axis, for the derivative of some order along the other. */
static void fit_lines(const plane *p, bool is_along_z, int order, spline kind)
{
    const size_t lines = is_along_z ? p->table->rings : p->table->layers,
                 count = is_along_z ? p->table->layers : p->table->rings;
    tf_knot line[TF_MAX_GRID];
    double scratch[TF_MAX_GRID], *places[TF_MAX_GRID][3];
    for (size_t other = 0; other < lines; other++) {
        for (size_t k = 0; k < count; k++)
            for (int j = 0; j < 3; j++) {
                places[k][j] =
                    is_along_z ? derivative(p, other, k, order, j) : derivative(p, k, other, j, order);
                line[k].of_order[j] = *places[k][j];
            }
        if (kind == QUINTIC)
            tf_fit_quintic(is_along_z ? p->layers : p->rings, line, count, scratch);
        else
            tf_fit_cubic(is_along_z ? p->layers : p->rings, line, count, kind == LEVEL_AT_FIRST, scratch);
        for (size_t k = 0; k < count; k++)
            for (int j = 0; j < 3; j++)
                *places[k][j] = line[k].of_order[j];
    }
}

/* The mixed derivative is the mean of two cubic splines' slopes; on an edge, that of the one along it. The
 * first waits in the place of the highest derivative. */
static void find_mixed_derivatives(const plane *p)
{
    const size_t rings = p->table->rings, layers = p->table->layers;
    fit_lines(p, true, 1, NATURAL);
    for (size_t node = 0; node < rings * layers; node++)
        *derivative(p, node / layers, node % layers, 2, 2) =
            *derivative(p, node / layers, node % layers, 1, 1);
    fit_lines(p, false, 1, NATURAL);
    for (size_t ring = 0; ring < rings; ring++)
        for (size_t layer = 0; layer < layers; layer++) {
            const bool is_side = ring == 0 || ring == rings - 1, is_lid = layer == 0 || layer == layers - 1;
            double *mixed = derivative(p, ring, layer, 1, 1);
            *mixed += (is_side == is_lid ? 0.5 : is_side) * (*derivative(p, ring, layer, 2, 2) - *mixed);
        }
}

static void fit_plane(const plane *p, bool has_slopes)
{
    if (has_slopes)
        find_mixed_derivatives(p);
    for (int order = 0; order <= has_slopes; order++)
        fit_lines(p, true, order, has_slopes ? QUINTIC : NATURAL);
    for (int order = 0; order < 3; order++)
        fit_lines(p, false, order, has_slopes ? QUINTIC : LEVEL_AT_FIRST);
}

void tf_make_cylspline(const tf_cylspline_input *input, tf_cylspline_table *table)
{
    *table = outline(input);
    table->radius = input->R[table->rings - 1];
    table->bottom = height_of(input, 0);
    table->top = height_of(input, table->layers - 1);
    fit_outside(input, table);
    choose_scaling(input, table);
    double *rings = (double *)(table + 1), *layers = rings + table->rings;
    for (size_t ring = 0; ring < table->rings; ring++)
        rings[ring] = asinh(input->R[ring] / table->scale);
    for (size_t layer = 0; layer < table->layers; layer++)
        layers[layer] = asinh(height_of(input, layer) / table->scale);
    for (size_t k = 0; k < table->terms; k++) {
        const plane p = {table, rings, layers, (tf_plane_knot *)(layers + table->layers) + k};
        for (size_t node = 0; node < table->rings * table->layers; node++)
            p.knots[node * table->terms] =
                knot_at(input, table, table->m[k], node / table->layers, node % table->layers);
        fit_plane(&p, input->blocks[BY_R][TF_MAX_ORDER]);
    }
}
