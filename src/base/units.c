#include "src/base/units.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/decimal.h"

#define G_IN_CGS 6.67430e-8 /* CODATA 2018 */
#define AU 1.495978707e13
#define YEAR (1e-9 * TF_GYR_IN_S)

static const struct named_unit {
    const char *name;
    tf_dimension dimension;
    double in_cgs;
} named_units[] = {
    {"mm", TF_LENGTH, 0.1},
    {"cm", TF_LENGTH, 1},
    {"m", TF_LENGTH, 1e2},
    {"km", TF_LENGTH, 1e5},
    {"au", TF_LENGTH, AU},
    {"pc", TF_LENGTH, TF_PARSEC_IN_CM},
    {"kpc", TF_LENGTH, 3.0856775814913673e21},
    {"Mpc", TF_LENGTH, 3.0856775814913673e24},
    {"g", TF_MASS, 1},
    {"kg", TF_MASS, 1e3},
    {"Msun", TF_MASS, TF_SOLAR_MASS_IN_G},
    {"s", TF_TIME, 1},
    {"day", TF_TIME, 86400},
    {"yr", TF_TIME, YEAR},
    {"kyr", TF_TIME, 1e3 * YEAR},
    {"Myr", TF_TIME, 1e6 * YEAR},
    {"Gyr", TF_TIME, TF_GYR_IN_S},
    {"cm/s", TF_VELOCITY, 1},
    {"m/s", TF_VELOCITY, 1e2},
    {"km/s", TF_VELOCITY, 1e5},
    {"mm/yr", TF_VELOCITY, 0.1 / YEAR},
    {"cm/yr", TF_VELOCITY, 1 / YEAR},
    {"m/yr", TF_VELOCITY, 1e2 / YEAR},
    {"mm/day", TF_VELOCITY, 0.1 / 86400},
    {"cm/day", TF_VELOCITY, 1.0 / 86400},
    {"m/day", TF_VELOCITY, 1e2 / 86400},
    {"au/yr", TF_VELOCITY, AU / YEAR},
    {"au/day", TF_VELOCITY, AU / 86400},
    {"pc/yr", TF_VELOCITY, TF_PARSEC_IN_CM / YEAR},
    {"pc/Myr", TF_VELOCITY, TF_PARSEC_IN_CM / (1e6 * YEAR)},
    {"kpc/Myr", TF_VELOCITY, TF_PARSEC_IN_CM / (1e3 * YEAR)},
    {"kpc/Gyr", TF_VELOCITY, TF_PARSEC_IN_CM / (1e6 * YEAR)},
    {"km/s/kpc", TF_ANGULAR_SPEED, 1e2 / TF_PARSEC_IN_CM},
    {"km/s/pc", TF_ANGULAR_SPEED, 1e5 / TF_PARSEC_IN_CM},
    {"rad/Gyr", TF_ANGULAR_SPEED, 1 / TF_GYR_IN_S},
    {"rad/Myr", TF_ANGULAR_SPEED, 1e3 / TF_GYR_IN_S},
};

tf_units tf_units_from_cgs(double length, double mass, double velocity)
{
    return (tf_units){
        .in_cgs = {[TF_PURE] = 1,
                   [TF_LENGTH] = length,
                   [TF_MASS] = mass,
                   [TF_TIME] = length / velocity,
                   [TF_VELOCITY] = velocity},
        .G = G_IN_CGS * mass / (length * velocity * velocity),
    };
}

bool tf_units_are_in_range(const tf_units *units)
{
    return isnormal(units->G) && isnormal(units->in_cgs[TF_TIME]);
}

tf_units tf_nbody_units(void)
{
    tf_units units = tf_units_from_cgs(TF_PARSEC_IN_CM, TF_SOLAR_MASS_IN_G,
                                       sqrt(G_IN_CGS * TF_SOLAR_MASS_IN_G / TF_PARSEC_IN_CM));
    units.G = 1;
    units.is_nominal = true;
    return units;
}

tf_units tf_galactic_units(void)
{
    return tf_units_from_cgs(3.0856775814913673e21, 1.988409870698051e43, 1e5);
}

tf_units tf_cosmological_units(void)
{
    tf_units units = tf_units_from_cgs(3.0856775814913673e24, 1.988409870698051e43, 1e5);
    units.is_cosmological = true;
    return units;
}

const char *tf_dimension_name(tf_dimension dimension)
{
    static const char *const names[] = {"number", "length", "mass", "time", "velocity", "pattern speed"};
    return names[dimension];
}

/* The table lists the units of each dimension from the smallest up. */
tf_display_unit tf_unit_for(double typical, tf_dimension dimension, const tf_units *units)
{
    tf_display_unit best = {"", 1};
    if (units->is_cosmological && dimension == TF_LENGTH)
        return fabs(typical) >= 0.999 ? (tf_display_unit){"Mpc/h", 1} : (tf_display_unit){"kpc/h", 1e3};
    if (units->is_cosmological && dimension != TF_VELOCITY)
        return dimension == TF_MASS ? (tf_display_unit){"Msun/h", 1e10} : best;
    for (const struct named_unit *unit = named_units; unit < named_units + TF_COUNT(named_units); unit++) {
        const double scale = units->in_cgs[dimension] / unit->in_cgs;
        const bool is_usual = dimension != TF_VELOCITY || strstr(unit->name, "/s");
        if (!units->is_nominal && unit->dimension == dimension && is_usual &&
            (!*best.name || fabs(typical) * scale >= 0.999))
            best = (tf_display_unit){unit->name, scale};
    }
    return best;
}

/* The run's own unit if that has a name, as a year does. */
static tf_display_unit unit_in_messages(double value, tf_dimension dimension, const tf_units *units)
{
    const tf_display_unit own = tf_unit_for(1, dimension, units);
    return fabs(own.scale - 1) < 1e-15 ? own : tf_unit_for(value, dimension, units);
}

tf_word tf_quantity(double value, int digits, tf_dimension dimension, const tf_units *units)
{
    const tf_display_unit unit =
        units && value != 0 ? unit_in_messages(value, dimension, units) : (tf_display_unit){"", 1};
    tf_word word;
    if (units && units->is_cosmological && dimension == TF_TIME)
        snprintf(word.text, sizeof word.text, "z=%.*g", digits, 1 / value - 1);
    else
        snprintf(word.text, sizeof word.text, "%.*g%s%s", digits, value * unit.scale, *unit.name ? " " : "",
                 unit.name);
    return word;
}

/* Returns what follows the number and its spaces, or NULL if the text starts with no finite decimal. */
static const char *read_decimal(const char *text, double *number)
{
    tf_decimal decimal = {0};
    const size_t length = tf_read_decimal(text, strlen(text), &decimal);
    if (length == 0 || !isfinite(decimal.value))
        return NULL;
    *number = decimal.value;
    return text + length + strspn(text + length, " \t");
}

static tf_status check_commas(const char *text, tf_error *error)
{
    return tf_may_group_thousands(text)
               ? TF_REFUSE(error, "'%s' is ambiguous: leave the comma out, or write a point", text)
               : TF_OK;
}

/* Other ways to write a unit, without case, spaces and the signs of spell_plainly. */
static const char *const spellings[][2] = {
    {"parsec", "pc"},
    {"kiloparsec", "kpc"},
    {"msol", "Msun"},
    {"msolar", "Msun"},
    {"mo", "Msun"},
    {"modot", "Msun"},
    {"solmass", "Msun"},
    {"m\xe2\x98\x89", "Msun"},
    {"m\xe2\x8a\x99", "Msun"},
    {"kms", "km/s"},
    {"kms-1", "km/s"},
    {"kms-1kpc-1", "km/s/kpc"},
    {"km/sec", "km/s"},
    {"cms-1", "cm/s"},
    {"ms-1", "m/s"},
    {"pcmyr", "pc/Myr"},
    {"kpcmyr", "kpc/Myr"},
    {"kpcgyr", "kpc/Gyr"},
    {"years", "yr"},
    {"year", "yr"},
    {"days", "day"},
};

static tf_word spell_plainly(const char *name)
{
    tf_word plain = {""};
    for (size_t length = 0; *name && length + 1 < sizeof plain.text; name++)
        if (!strchr(" _^*.{}$\\", *name))
            plain.text[length++] = *name;
    for (size_t k = 0; k < TF_COUNT(spellings); k++)
        if (strcasecmp(plain.text, spellings[k][0]) == 0)
            snprintf(plain.text, sizeof plain.text, "%s", spellings[k][1]);
    return plain;
}

static tf_status look_up(const char *name, tf_dimension dimension, double *in_cgs, tf_error *error)
{
    const tf_word plain = spell_plainly(name);
    tf_nearest nearest = {.word = name};
    for (const struct named_unit *unit = named_units; unit < named_units + TF_COUNT(named_units); unit++) {
        /* mpc is a milliparsec, and not a Mpc. */
        if (strcasecmp(unit->name, plain.text) == 0 && strcmp(plain.text, "mpc") != 0) {
            *in_cgs = unit->in_cgs;
            return unit->dimension == dimension
                       ? TF_OK
                       : TF_REFUSE(error, "expected a %s, but %s is a unit of %s",
                                   tf_dimension_name(dimension), name, tf_dimension_name(unit->dimension));
        }
        if (unit->dimension == dimension)
            tf_nearest_offer(&nearest, unit->name);
    }
    return TF_REFUSE(error, "'%s' is no unit of %s%s", name, tf_dimension_name(dimension),
                     tf_nearest_hint(&nearest).text);
}

static tf_status parse_with_unit(const char *text, tf_dimension dimension, const tf_units *units,
                                 double *value, tf_error *error)
{
    const char *unit = read_decimal(text, value);
    TF_TRY(check_commas(text, error));
    if (unit && !*unit)
        return TF_OK;
    double in_cgs = 0;
    if (!unit && dimension != TF_PURE && look_up(text, dimension, &in_cgs, error) == TF_OK) {
        unit = text;
        *value = 1;
    }
    if (!unit || dimension == TF_PURE || !isalpha((unsigned char)*unit))
        return TF_REFUSE(error, "'%s' is not a number", text);
    TF_TRY(tf_in_context(look_up(unit, dimension, &in_cgs, error), error, "'%s'", text));
    if (units->is_nominal)
        return TF_REFUSE(error,
                         "'%s' has a unit, but N-body units have no scale: give a plain number, or set units "
                         "to galactic or to {length: ..., mass: ..., velocity: ...}",
                         text);
    *value = dimension == TF_ANGULAR_SPEED ? *value * in_cgs * units->in_cgs[TF_TIME]
                                           : *value * in_cgs / units->in_cgs[dimension];
    return isfinite(*value) ? TF_OK : TF_REFUSE(error, "'%s' is too large", text);
}

/* What follows "z=" or "a=", or NULL. */
static const char *after_epoch(const char *text)
{
    const char *sign = *text && strchr("zZaA", *text) ? text + 1 + strspn(text + 1, " ") : "";
    return *sign == '=' ? sign + 1 + strspn(sign + 1, " ") : NULL;
}

static tf_status parse_epoch(const char *text, double *a, tf_error *error)
{
    const char *number = after_epoch(text) ? after_epoch(text) : text, *rest = read_decimal(number, a);
    TF_TRY(check_commas(number, error));
    if (!rest || *rest)
        return TF_REFUSE(error, "'%s' is neither a scale factor nor a redshift such as z=3", text);
    *a = tolower((unsigned char)*text) == 'z' ? 1 / (1 + *a) : *a;
    return *a > 0 && isfinite(*a)
               ? TF_OK
               : TF_REFUSE(error, "a scale factor is above 0, and '%s' is not. Today is z=0", text);
}

/* A length or a mass without the h would be off by a third, so it is not guessed at. */
tf_status tf_parse_quantity(const char *text, tf_dimension dimension, const tf_units *units, double *value,
                            tf_error *error)
{
    const bool is_cosmological = units->is_cosmological;
    if (dimension == TF_TIME && (is_cosmological || after_epoch(text)))
        return is_cosmological ? parse_epoch(text, value, error)
                               : TF_REFUSE(error, "'%s' needs units: cosmological", text);
    const char *slash = strrchr(text, '/'), *rest = read_decimal(text, value);
    const bool may_have_h = dimension == TF_LENGTH || dimension == TF_MASS,
               has_h = may_have_h && slash && strcmp(slash + 1 + strspn(slash + 1, " "), "h") == 0;
    if (has_h && !is_cosmological)
        return TF_REFUSE(error, "'%s' needs units: cosmological", text);
    char without_h[128];
    snprintf(without_h, sizeof without_h, "%.*s", has_h ? (int)(slash - text) : 0, text);
    TF_TRY(parse_with_unit(has_h ? without_h : text, dimension, units, value, error));
    if (is_cosmological && may_have_h && !has_h && (!rest || *rest))
        return TF_REFUSE(error, "'%s': in a cosmological run, write it over h, as in %s", text,
                         dimension == TF_LENGTH ? "50 kpc/h" : "1e12 Msun/h");
    return TF_OK;
}

tf_status tf_parse_unit(const char *text, tf_dimension dimension, double *in_cgs, tf_error *error)
{
    double factor = 1;
    const char *name = read_decimal(text, &factor);
    double power = 0;
    TF_TRY(check_commas(text, error));
    if (name && *name == '^' && (name = read_decimal(name + 1, &power)))
        factor = pow(factor, power);
    if (name && !*name)
        return TF_REFUSE(error, "'%s' names no unit", text);
    TF_TRY(look_up(name ? name : text, dimension, in_cgs, error));
    *in_cgs *= name ? factor : 1;
    return *in_cgs > 0 && isfinite(*in_cgs) ? TF_OK : TF_REFUSE(error, "'%s' is not a positive size", text);
}

/* [DAYS-]HOURS:MINUTES:SECONDS, or a negative number. Slurm's shorter forms are too easily misread. */
static double read_clock_time(const char *text)
{
    static const struct {
        char ends_with;
        double seconds, below;
    } parts[] = {{'-', 86400, INFINITY}, {':', 3600, INFINITY}, {':', 60, 60}, {'\0', 1, 60}};
    double seconds = 0;
    for (size_t p = strchr(text, '-') ? 0 : 1; p < TF_COUNT(parts); p++) {
        const size_t digits = strspn(text, "0123456789");
        const double value = strtod(text, NULL);
        if (digits == 0 || text[digits] != parts[p].ends_with || value >= parts[p].below)
            return -1;
        seconds += value * parts[p].seconds;
        text += digits + 1;
    }
    return seconds;
}

tf_status tf_parse_wall_time(const char *text, double *seconds, tf_error *error)
{
    static const struct {
        const char *name;
        double seconds;
    } spans[] = {{"s", 1},        {"sec", 1},     {"second", 1},   {"seconds", 1}, {"m", 60},
                 {"min", 60},     {"minute", 60}, {"minutes", 60}, {"h", 3600},    {"hour", 3600},
                 {"hours", 3600}, {"d", 86400},   {"day", 86400},  {"days", 86400}};
    *seconds = read_clock_time(text);
    double number = 0;
    const char *after_days = strpbrk(text, "dD"); /* 2d12h is not 2e12 hours */
    const char *unit =
        after_days && isdigit((unsigned char)after_days[1]) ? NULL : read_decimal(text, &number);
    for (size_t i = 0; unit && i < TF_COUNT(spans); i++)
        if (strcasecmp(unit, spans[i].name) == 0)
            *seconds = number * spans[i].seconds;
    if (*seconds > 0 && isfinite(*seconds))
        return TF_OK;
    return TF_REFUSE(error, "'%s' is not a length of time such as 90 s, 30 min, 12 h, 24:00:00 or 2-00:00:00",
                     text);
}
