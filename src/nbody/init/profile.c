/* An init stage's profile: its model, and how many bodies each part gets. */
#include "src/nbody/init.h"

/* In units of `unit`. */
static double given_or(const tf_section *section, const char *name, double value, double unit,
                       double default_text)
{
    return tf_given(section, name) ? value / unit : default_text;
}

static tf_status describe_galaxy(const tf_section *section, tf_error *error)
{
    tf_init *self = section->values;
    tf_equilibrium *model = &self->model;
    double *mass = model->mass;
    if (self->halo != TF_NFW_HALO && self->concentration > 0)
        return TF_REFUSE_AT(tf_location_of(section, "concentration"), error,
                            "%s.concentration: needs halo: nfw", section->name);
    mass[TF_DISC] = given_or(section, "disc_mass", self->disc_mass, self->mass, 0.03);
    mass[TF_BULGE] = given_or(section, "bulge_mass", self->bulge_mass, self->mass, 0.01);
    const double stars = mass[TF_DISC] + mass[TF_BULGE], round_off = 1e-12;
    if (stars > 1 + round_off)
        return TF_REFUSE_AT(
            section->location, error,
            "%s: the disc and the bulge together have %.6g, which is more than the total mass, %.6g",
            section->name, stars * self->mass, self->mass);
    mass[TF_HALO] = stars < 1 - round_off ? 1 - stars : 0;
    model->disc_height = given_or(section, "disc_height", self->disc_height, self->radius, 0.15);
    model->bulge_radius = given_or(section, "bulge_radius", self->bulge_radius, self->radius, 0.2);
    model->halo.radius =
        given_or(section, "halo_radius", self->halo_radius, self->radius, self->halo == TF_NFW_HALO ? 6 : 10);
    model->toomre_q = self->toomre_q;

    size_t *count = self->header.count;
    count[TF_HALO] = mass[TF_HALO] > 0 ? (size_t)((double)self->bodies * (1 - self->star_share) + 0.5) : 0;
    count[TF_BULGE] =
        (size_t)((double)((size_t)self->bodies - count[TF_HALO]) * mass[TF_BULGE] / stars + 0.5);
    count[TF_DISC] = (size_t)self->bodies - count[TF_HALO] - count[TF_BULGE];
    for (int type = self->star_share < 1 ? TF_HALO : TF_DISC; type <= TF_BULGE; type++)
        if (mass[type] > 0 && count[type] == 0)
            return TF_REFUSE_AT(tf_location_of(section, "bodies"), error,
                                "%s.bodies: too few to give each part of the galaxy one", section->name);
    return TF_OK;
}

static tf_status take_slopes(const tf_section *section, tf_error *error)
{
    tf_init *self = section->values;
    const double *given = self->slopes.values;
    if (self->slopes.count != 3 || given[0] < 0.1 || given[2] > 2.5 || given[1] < given[2])
        return TF_REFUSE(
            error,
            "expected [alpha, beta, gamma], with alpha at least 0.1, and gamma at most 2.5 and at most beta");
    if (given[1] <= 3 && self->cutoff == 0)
        return TF_REFUSE(error, "with a beta of %s the mass has no end: give a cutoff",
                         tf_number(given[1]).text);
    memcpy(self->model.halo.slopes, given, sizeof self->model.halo.slopes);
    return TF_OK;
}

tf_status tf_init_describe(const tf_section *section, tf_error *error)
{
    tf_init *self = section->values;
    self->header.count[TF_HALO] = (size_t)self->bodies;
    if (tf_init_is_lattice(self))
        return TF_OK;
    self->model = (tf_equilibrium){
        .mass = {[TF_HALO] = 1, [TF_BLACK_HOLE] = self->black_hole_mass / self->mass},
        .w0 = self->w0,
        .halo = self->profile == TF_PLUMMER ? (tf_zhao){{2, 5, 0}}
                                            : (tf_zhao){{1, self->concentration > 0 ? 3 : 4, 1}},
        .anisotropy = self->anisotropy,
        .anisotropy_radius = self->anisotropy_radius / self->radius};
    self->model.halo.radius = 1;
    self->model.halo.cutoff = self->cutoff / self->radius;
    self->model.halo.concentration = self->concentration;
    self->header.count[TF_BLACK_HOLE] = self->black_hole_mass > 0;
    if (self->profile == TF_ZHAO)
        return tf_blame(take_slopes(section, error), section, "slopes", error);
    return self->profile == TF_GALAXY ? describe_galaxy(section, error) : TF_OK;
}

/* A galaxy's halo may have no bodies. */
static tf_equilibrium drawn_model(const tf_init *self)
{
    tf_equilibrium model = self->model;
    for (int type = 0; type < TF_TYPES; type++)
        model.mass[type] = tf_init_has_model(self) && self->header.count[type] > 0 ? model.mass[type] : 0;
    return model;
}

double tf_init_mass(const tf_init *self)
{
    const tf_equilibrium model = drawn_model(self);
    double share = 0;
    for (int type = 0; type < TF_TYPES; type++)
        share += model.mass[type];
    return share * self->mass;
}

tf_status tf_init_add_round_mass(const tf_init *self, double G, const double radius[TF_NODES],
                                 double GM[TF_NODES], tf_error *error)
{
    const tf_equilibrium model = drawn_model(self);
    double scaled[TF_NODES];
    for (int i = 0; i < TF_NODES; i++)
        scaled[i] = radius[i] / self->radius;
    return tf_init_has_model(self)
               ? tf_add_enclosed((tf_profile_kind)self->profile, &model, G * self->mass, scaled, GM, error)
               : TF_OK;
}
