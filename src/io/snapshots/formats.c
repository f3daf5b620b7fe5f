#include "src/io/snapshots/formats.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void tf_warn(tf_remarks *remarks, const char *format, ...)
{
    char warning[sizeof *remarks->warnings];
    va_list values;
    va_start(values, format);
    vsnprintf(warning, sizeof warning, format, values);
    va_end(values);
    for (int k = 0; k < remarks->warning_count; k++)
        if (strcmp(remarks->warnings[k], warning) == 0)
            return;
    if (remarks->warning_count < TF_MAX_WARNINGS)
        memcpy(remarks->warnings[remarks->warning_count++], warning, sizeof warning);
}

/* Names come from the file, so they are made printable. */
void tf_leave_out(tf_remarks *remarks, const char *format, ...)
{
    tf_word name;
    va_list values;
    va_start(values, format);
    vsnprintf(name.text, sizeof name.text, format, values);
    va_end(values);
    for (char *letter = name.text; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            *letter = '?';
    for (int k = 0; k < remarks->left_out_count; k++)
        if (strcmp(remarks->left_out[k].text, name.text) == 0)
            return;
    if (remarks->left_out_count < TF_MAX_LEFT_OUT)
        remarks->left_out[remarks->left_out_count++] = name;
    else
        remarks->leaves_out_more = true;
}

void tf_list_left_out(const tf_remarks *remarks, tf_text *list)
{
    for (int k = 0; k < remarks->left_out_count; k++)
        tf_text_add(list, "%s%s", k > 0 ? ", " : "", remarks->left_out[k].text);
    if (remarks->leaves_out_more)
        tf_text_add(list, " and more");
}

tf_status tf_check_counts(const tf_particle_header *header, const tf_portion into[TF_TYPES], tf_error *error)
{
    for (int type = 0; type < TF_TYPES; type++)
        if (header->count[type] != into[type].whole)
            return TF_REFUSE(error, "changed while it was being read");
    return TF_OK;
}

void tf_guess_cosmology(tf_particle_header *header, double redshift, double box_size, double omega_matter)
{
    const bool is_scale_factor = fabs(header->time * (1 + redshift) - 1) < 1e-4;
    header->universe.scale_factor = is_scale_factor ? header->time : 0;
    header->universe.box[0] = box_size;
    header->universe.cosmology.omega_matter = omega_matter;
    if ((redshift > 0 || (box_size > 0 && omega_matter > 0)) && is_scale_factor)
        snprintf(header->why_cosmological, sizeof header->why_cosmological,
                 "its time, %.6g, is the scale factor of its redshift, %.6g, with Omega0 = %.3g and BoxSize "
                 "= %.6g",
                 header->time, redshift, omega_matter, box_size);
}

static tf_word describe(tf_carried carried)
{
    tf_word words;
    snprintf(words.text, sizeof words.text, carried.width > 0 ? "%s in rows of %zu" : "%s",
             tf_type_name(carried.type), carried.width);
    return words;
}

tf_status tf_join_carried(tf_carried *whole, tf_carried part, const char *name, tf_error *error)
{
    if (part.types == 0)
        return TF_OK;
    if (whole->types == 0 || (whole->is_guessed && part.type == TF_FLOAT64 && part.width == 0))
        *whole = (tf_carried){part.type, part.width, whole->types, part.is_guessed};
    if (whole->width != part.width ||
        (whole->type != part.type && !(part.is_guessed && whole->type == TF_FLOAT64)))
        return TF_REFUSE(error,
                         "%s is %s here, and %s for other bodies. A carried column has one type and shape",
                         name, describe(part).text, describe(*whole).text);
    whole->types |= part.types;
    whole->is_guessed = whole->is_guessed && part.is_guessed;
    return TF_OK;
}
