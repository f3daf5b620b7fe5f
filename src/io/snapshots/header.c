#include "src/io/snapshots/header.h"

#include <stdio.h>

/* UNSIO insists on GADGET-2's uint32 counts. GADGET-4's uint64 serve where those are too narrow. */
static void write_counts(tf_h5 *file, const int64_t count[TF_TYPES])
{
    uint32_t narrow[TF_TYPES];
    bool fits = true;
    for (int type = 0; type < TF_TYPES; type++) {
        narrow[type] = (uint32_t)count[type];
        fits = fits && count[type] <= UINT32_MAX;
    }
    const tf_array counts = {fits ? TF_UINT32 : TF_UINT64, TF_TYPES, .data = fits ? narrow : (void *)count};
    tf_h5_set(file, "/Header", "NumPart_ThisFile", counts);
    tf_h5_set(file, "/Header", "NumPart_Total", counts);
    tf_h5_set(file, "/Header", "NumPart_Total_HighWord",
              (tf_array){TF_UINT32, TF_TYPES, .data = (uint32_t[TF_TYPES]){0}});
}

/* UNSIO, SWIFT and AREPO open no file without these. */
static void write_absent_physics(tf_h5 *file, unsigned form)
{
    static const char *const flags[] = {"Flag_Cooling", "Flag_Entropy_ICs", "Flag_Feedback",
                                        "Flag_Metals",  "Flag_Sfr",         "Flag_StellarAge"};
    for (size_t k = 0; k < TF_COUNT(flags); k++)
        tf_h5_set_number(file, "/Header", flags[k], TF_INT32, 0);
    tf_h5_set_number(file, "/Header", "Flag_DoublePrecision", TF_INT32, !(form & TF_IN_FLOAT32));
}

/* Under AREPO's names, from which pynbody makes its array eps. */
static void write_softening(tf_h5 *file, const double softening[TF_TYPES])
{
    for (int type = 0; type < TF_TYPES; type++) {
        tf_word name;
        snprintf(name.text, sizeof name.text, "SofteningTypeOfPartType%d", type);
        tf_h5_set_number(file, "/Header", name.text, TF_INT32, type);
        snprintf(name.text, sizeof name.text, "SofteningComovingType%d", type);
        tf_h5_set_number(file, "/Header", name.text, TF_FLOAT64, softening[type]);
        snprintf(name.text, sizeof name.text, "SofteningMaxPhysType%d", type);
        tf_h5_set_number(file, "/Header", name.text, TF_FLOAT64, softening[type]);
    }
}

typedef struct header_entry {
    const char *name;
    double value;
} header_entry;

static void write_entries(tf_h5 *file, const header_entry *entry, const tf_units *units)
{
    for (; entry->name; entry++)
        tf_h5_set_number(file, "/Header", entry->name, TF_FLOAT64, entry->value);
    tf_h5_set_number(file, "/Header", "UnitLength_in_cm", TF_FLOAT64, units->in_cgs[TF_LENGTH]);
    tf_h5_set_number(file, "/Header", "UnitMass_in_g", TF_FLOAT64, units->in_cgs[TF_MASS]);
    tf_h5_set_number(file, "/Header", "UnitVelocity_in_cm_per_s", TF_FLOAT64, units->in_cgs[TF_VELOCITY]);
}

/* yt takes a file with OmegaLambda = 0 for no cosmology. */
void tf_write_universe(tf_h5 *file, const tf_universe *universe, double a, const tf_units *units)
{
    const tf_cosmology *model = &universe->cosmology;
    const header_entry entries[] = {{"Time", a},
                                    {"Time_GYR", tf_age_in_gyr(model, a)},
                                    {"Redshift", 1 / a - 1},
                                    {"BoxSize", universe->box},
                                    {"Omega0", model->omega_matter},
                                    {"OmegaBaryon", model->omega_baryon},
                                    {"OmegaLambda", fmax(1 - model->omega_matter, 1e-30)},
                                    {"HubbleParam", model->h},
                                    {"w0", model->w0},
                                    {"wa", model->wa},
                                    {0}};
    write_entries(file, entries, units);
    tf_h5_set_number(file, "/Header", "ComovingIntegrationOn", TF_INT32, 1);
}

/* With any BoxSize but 0, yt drops negative coordinates. */
static void write_open_space(tf_h5 *file, const tf_snapshot *snapshot, double h)
{
    const header_entry entries[] = {
        {"Time", snapshot->time},
        {"Time_GYR", snapshot->time * snapshot->units->in_cgs[TF_TIME] / TF_GYR_IN_S},
        {"Redshift", 0},
        {"BoxSize", 0},
        {"Omega0", 0},
        {"OmegaLambda", 0},
        {"HubbleParam", 1},
        {0}};
    write_entries(file, entries, snapshot->units);
    tf_h5_set(file, "/Header", "BoundingBox",
              (tf_array){TF_FLOAT64, 3, 2, .data = (double[]){-h, h, -h, h, -h, h}});
}

void tf_write_snapshot_header(tf_h5 *file, const tf_snapshot *snapshot, double half_width)
{
    double masses[TF_TYPES] = {0};
    for (int type = 0; snapshot->universe && type < TF_TYPES; type++)
        masses[type] = snapshot->count[type] > 0 ? snapshot->universe->equal_mass[type] : 0;
    write_counts(file, snapshot->count);
    write_absent_physics(file, snapshot->form);
    write_softening(file, snapshot->softening);
    tf_h5_set(file, "/Header", "MassTable", (tf_array){TF_FLOAT64, TF_TYPES, .data = masses});
    tf_h5_set_number(file, "/Header", "NumFilesPerSnapshot", TF_INT32, 1);
    if (snapshot->universe)
        tf_write_universe(file, snapshot->universe, snapshot->time, snapshot->units);
    else
        write_open_space(file, snapshot, half_width);
    /* Steers yt and pynbody to their AREPO readers, the only ones that honour a file's units. */
    tf_h5_set_number(file, "/Config", "VORONOI", TF_INT32, 1);
}

void tf_write_unit(tf_h5 *file, const char *name, tf_exponents of, const tf_units *units)
{
    tf_h5_set_number(file, name, "length_scaling", TF_FLOAT64, of.length);
    tf_h5_set_number(file, name, "mass_scaling", TF_FLOAT64, of.mass);
    tf_h5_set_number(file, name, "velocity_scaling", TF_FLOAT64, of.velocity);
    tf_h5_set_number(file, name, "a_scaling", TF_FLOAT64, units->is_cosmological ? of.a : 0);
    tf_h5_set_number(file, name, "h_scaling", TF_FLOAT64,
                     units->is_cosmological ? 0 - of.length - of.mass : 0);
    tf_h5_set_number(file, name, "to_cgs", TF_FLOAT64,
                     pow(units->in_cgs[TF_LENGTH], of.length) * pow(units->in_cgs[TF_MASS], of.mass) *
                         pow(units->in_cgs[TF_VELOCITY], of.velocity));
}
