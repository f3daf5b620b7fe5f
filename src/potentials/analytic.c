#include "src/potentials/analytic.h"

#include "src/base/rotation.h"

const char *const tf_preset_names[] = {"MWPotential2014", "MilkyWayPotential", "MilkyWayPotential2022",
                                       "LawMajewski2010", NULL};
enum { LAW_MAJEWSKI = 3 };

/* In Msun and kpc, with the bulges first. They are Bovy's (2015) as galpy has it, gala's versions 1 and 2,
 * and Law and Majewski's (2010) without its halo. */
static const struct {
    int bulges, count;
    tf_potential_term terms[TF_MAX_TERMS];
} presets[] = {
    {1,
     3,
     {{TF_POWER_LAW_POTENTIAL, 4.5013654e9, 1.9, 1.8},
      {TF_DISC_POTENTIAL, 6.8193903e10, 3, 0.28},
      {TF_NFW_POTENTIAL, 4.3683325e11, 16}}},
    {2,
     4,
     {{TF_HERNQUIST_POTENTIAL, 5e9, 1},
      {TF_HERNQUIST_POTENTIAL, 1.71e9, 0.07},
      {TF_DISC_POTENTIAL, 6.8e10, 3, 0.28},
      {TF_NFW_POTENTIAL, 5.4e11, 15.62}}},
    {2,
     6,
     {{TF_HERNQUIST_POTENTIAL, 5e9, 1},
      {TF_HERNQUIST_POTENTIAL, 1.8142e9, 0.0688867},
      {TF_DISC_POTENTIAL, 7.8723069987e9, 1.5259431977, 0.206637426},
      {TF_DISC_POTENTIAL, -2.7562522194e11, 6.7827644363, 0.206637426},
      {TF_DISC_POTENTIAL, 3.2061841890e11, 5.8947996162, 0.206637426},
      {TF_NFW_POTENTIAL, 5.5427e11, 15.626}}},
    [LAW_MAJEWSKI] = {1, 2, {{TF_HERNQUIST_POTENTIAL, 3.4e10, 0.7}, {TF_DISC_POTENTIAL, 1e11, 6.5, 0.26}}},
};

static tf_gamma_series series_of(double slope)
{
    /* At a slope of 2 both outer terms have a pole. Stepping aside costs 1e-7 of the potential. */
    const double t = fabs(1 - 0.5 * slope) < 1e-7 ? 1e-7 : 1 - 0.5 * slope, s = t + 0.5;
    tf_gamma_series series = {t, tgamma(t) / tgamma(s)};
    for (int n = 0; n < TF_GAMMA_TERMS; n++) {
        series.inner[n] = (n > 0 ? series.inner[n - 1] : 1 / tgamma(s)) / (s + n);
        series.outer[n] = (n > 0 ? series.outer[n - 1] : 1 / tgamma(s)) / (t + n);
    }
    return series;
}

tf_potential tf_potential_of(const tf_potential_term *terms, int count)
{
    tf_potential potential = {count};
    for (int k = 0; k < count; k++) {
        potential.terms[k] = terms[k];
        if (terms[k].kind == TF_POWER_LAW_POTENTIAL)
            potential.series = series_of(terms[k].shape);
    }
    return potential;
}

tf_modifier tf_squeezing_by(const double axes[3])
{
    return (tf_modifier){.matrix = {{1 / axes[0]}, {0, 1 / axes[1]}, {0, 0, 1 / axes[2]}}};
}

tf_modifier tf_turning_by(const double degrees[3])
{
    const tf_rotation rotation = tf_rotation_by(degrees);
    tf_modifier modifier = {0};
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            modifier.matrix[a][b] = rotation.rows[b][a];
    return modifier;
}

/* Node k of Gauss and Legendre's rule on (0, 1), by Newton's method. */
static double find_node(int k, int count, double *weight)
{
    double x = cos(M_PI * (k + 0.75) / (count + 0.5)), slope = 0;
    for (int round = 0; round < 8; round++) {
        double value = 1, before = 0;
        for (int l = 0; l < count; l++) {
            const double next = ((2 * l + 1) * x * value - l * before) / (l + 1);
            before = value;
            value = next;
        }
        slope = count * (x * value - before) / (x * x - 1);
        x -= value / slope;
    }
    *weight = 1 / ((1 - x * x) * slope * slope);
    return (1 + x) / 2;
}

/* The confocal ellipsoid's longest axis is 1 / t^2 times the density's. The square puts nodes where distant
 * points need them. */
void tf_squeeze_density(tf_field_part *part, const double axes[3],
                        tf_ellipsoid_node nodes[TF_ELLIPSOID_NODES])
{
    const double longest = fmax(axes[0], fmax(axes[1], axes[2]));
    for (int k = 0; k < TF_ELLIPSOID_NODES; k++) {
        const double t = find_node(k, TF_ELLIPSOID_NODES, &nodes[k].weight), s2 = t * t * t * t;
        nodes[k].weight *= 2 * t / longest;
        for (int a = 0; a < 3; a++) {
            const double stretch = 1 + (pow(axes[a] / longest, 2) - 1) * s2;
            nodes[k].per_axis2[a] = s2 / (stretch * longest * longest);
            nodes[k].weight /= sqrt(stretch);
        }
    }
    tf_potential_term *term = part->potential.terms;
    term->shape = term->kind;
    term->kind = TF_ELLIPSOID_POTENTIAL;
    part->potential.table = nodes;
    part->table_bytes = TF_ELLIPSOID_NODES * sizeof *nodes;
}

static void add_triaxial_halo(tf_preset *preset, double kpc, double km_per_s, const tf_modifier *outer)
{
    tf_modifier *chain = preset->of_halo;
    chain[0] = tf_squeezing_by((double[]){1.38, 1, 1.36});
    chain[1] = tf_turning_by((double[]){0, 0, 97});
    chain[2] = tf_scaling_by(kpc, km_per_s * km_per_s);
    for (size_t k = 0; k < TF_COUNT(preset->of_halo); k++)
        chain[k].outer = k + 1 < TF_COUNT(preset->of_halo) ? &chain[k + 1] : outer;
    preset->parts[1] =
        (tf_field_part){{1, {{TF_LOGARITHMIC_POTENTIAL, 2 * 121.858 * 121.858, 12, 1}}}, chain};
    preset->parts[0].next = &preset->parts[1];
}

void tf_make_preset(tf_preset *preset, int number, const tf_units *units, const tf_modifier *outer)
{
    const double kpc = 1e3 * TF_PARSEC_IN_CM / units->in_cgs[TF_LENGTH],
                 solar_mass = TF_SOLAR_MASS_IN_G / units->in_cgs[TF_MASS];
    preset->parts[0] = (tf_field_part){tf_potential_of(presets[number].terms, presets[number].count), outer,
                                       .bulges = presets[number].bulges};
    tf_potential *potential = &preset->parts[0].potential;
    for (tf_potential_term *term = potential->terms; term < potential->terms + potential->count; term++) {
        term->strength *= units->G * solar_mass;
        term->radius *= kpc;
        term->shape *= term->kind == TF_DISC_POTENTIAL ? kpc : 1;
    }
    if (number == LAW_MAJEWSKI)
        add_triaxial_halo(preset, kpc, 1e5 / units->in_cgs[TF_VELOCITY], outer);
}

double tf_nfw_enclosed(double x)
{
    return log1p(x) - x / (1 + x);
}
