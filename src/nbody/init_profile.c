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
    model->halo_radius =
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

tf_status tf_init_describe(const tf_section *section, tf_error *error)
{
    tf_init *self = section->values;
    self->model =
        (tf_equilibrium){.mass = {[TF_HALO] = 1, [TF_BLACK_HOLE] = self->black_hole_mass / self->mass},
                         .w0 = self->w0,
                         .halo_radius = 1,
                         .concentration = self->concentration};
    self->header.count[TF_HALO] = (size_t)self->bodies;
    self->header.count[TF_BLACK_HOLE] = self->black_hole_mass > 0;
    return self->profile == TF_GALAXY ? describe_galaxy(section, error) : TF_OK;
}
