/* The model's parameters, each stated once. */
#include "src/vegetation/vegetation.h"

const char *const tf_grid_precisions[] = {[TF_FLOAT64_GRID] = "float64", [TF_FLOAT32_GRID] = "float32", NULL};

_Static_assert(offsetof(tf_vegetation_options, vegetation) == 0, "the offsets within its parameters serve");
#define PARAMETER(member, of) TF_REAL(tf_vegetation_parameters, member, of)
#define NOT_NEGATIVE .min = 0, .max = INFINITY

const tf_option tf_grow_options[] = {
    {TF_TIME_TABLE(tf_vegetation_options, precipitation, TF_VELOCITY, 1), .default_text = "0.5", NOT_NEGATIVE,
     .help = "The rain, p, in m/yr. It is linear between the times of a table, and constant beyond them."},
    {PARAMETER(nutrient_input, TF_PURE), .default_text = "0.75", NOT_NEGATIVE,
     .help = "The nutrient that falls in, I, in g/m^2/yr."},
    {PARAMETER(slope, TF_PURE), .default_text = "0", NOT_NEGATIVE, .help = "Drives the water towards +x, s."},
    {PARAMETER(growth, TF_PURE), .default_text = "0.2", .is_positive = true,
     .help = "Growth for each unit of the nutrient's concentration, g, in m^3/g/yr."},
    {PARAMETER(uptake, TF_PURE), .default_text = "0.002", .is_positive = true,
     .help = "The nutrient that this takes, u, in m^3/g/yr."},
    {PARAMETER(recycling, TF_PURE), .default_text = "0.1", NOT_NEGATIVE,
     .help = "The share of the biomass that dies and gives its nutrient back, d, in 1/yr."},
    {PARAMETER(plant_loss, TF_PURE), .default_text = "0.2", .is_positive = true,
     .help = "The share that is lost with its nutrient, b, in 1/yr."},
    {PARAMETER(plant_diffusion, TF_PURE), .default_text = "2", NOT_NEGATIVE,
     .help = "How plants spread, DB, in m^2/yr."},
    {PARAMETER(transpiration, TF_PURE), .default_text = "0.005", .is_positive = true,
     .help = "The water that plants draw, v, in m^3/g/yr."},
    {PARAMETER(evaporation, TF_VELOCITY), .default_text = "0.3", NOT_NEGATIVE,
     .help = "From wet ground, e, in m/yr."},
    {PARAMETER(conductivity, TF_VELOCITY), .default_text = "500", NOT_NEGATIVE,
     .help = "Of the ground for water along x, k, in m/yr."},
    {PARAMETER(anisotropy, TF_PURE), .default_text = "1", NOT_NEGATIVE,
     .help = "The conductivity along y over that along x, a."},
    {PARAMETER(porosity, TF_PURE), .default_text = "0.7", .is_positive = true, .min = 0, .max = 1,
     .help = "The share of the ground that holds water, theta."},
    {PARAMETER(nutrient_loss, TF_PURE), .default_text = "0.1", NOT_NEGATIVE,
     .help = "The share of the nutrient that is lost, r, in 1/yr."},
    {PARAMETER(nutrient_diffusion, TF_PURE), .default_text = "10", NOT_NEGATIVE,
     .help = "How the nutrient spreads in still water, DN, in m^2/yr."},
    {PARAMETER(wilting_head, TF_LENGTH), .default_text = "0", NOT_NEGATIVE,
     .help = "The head below which plants take nothing, H0, in m."},
    {PARAMETER(unstressed_head, TF_LENGTH), .default_text = "1", .is_positive = true,
     .help = "The head above which they take all that they can, H1, in m."},
    {PARAMETER(cell_size, TF_LENGTH), .default_text = "2", .is_positive = true,
     .help = "The side of a cell, in m."},
    {TF_CHOICE(tf_vegetation_options, precision, tf_grid_precisions), .default_text = "float64",
     .help = "Of the fields and the arithmetic. float32 is up to twice as fast, and gives the same kinds of "
             "pattern, but loses changes below 1e-7 of a value in a step."},
    {0},
};
