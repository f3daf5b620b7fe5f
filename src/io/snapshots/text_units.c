/* From the units of a table's columns to one for each dimension: that of its first column that has one. */
#include <stdio.h>
#include <string.h>

#include "src/io/snapshots/text.h"

static bool is_same_size(const tf_column_unit *a, const tf_column_unit *b)
{
    return fabs(a->in_cgs - b->in_cgs) <= 1e-14 * a->in_cgs;
}

static tf_status decide_dimension(tf_text_table *t, tf_meaning first, tf_meaning last)
{
    const tf_column_unit *units = t->columns.units.of, *known = NULL, *unknown = NULL, *other = NULL,
                         *bare = NULL;
    for (const tf_column_unit *unit = units + first; unit <= units + last; unit++)
        if (!*unit->text.text)
            bare = unit;
        else if (unit->in_cgs == 0)
            unknown = unit;
        else if (!known)
            known = unit;
        else if (!is_same_size(known, unit))
            other = unit;
    if (other && (bare || unknown))
        return TF_REFUSE(
            t->error, "one column is in %s and another in %s, so the unit of %s is in doubt: give it one",
            known->text.text, other->text.text, tf_meaning_names[(bare ? bare : unknown) - units]);
    for (tf_meaning meaning = first; meaning <= last; meaning++)
        t->scale[meaning] = other ? units[meaning].in_cgs / known->in_cgs : 1;
    t->header->mixes_units = t->header->mixes_units || other;
    const tf_dimension dimension = tf_dimension_of(first);
    if (unknown)
        t->header->unknown_unit[dimension] = unknown->text;
    else if (known)
        t->header->in_cgs[dimension] = known->in_cgs;
    for (const tf_column_unit *unit = units + first; unknown && unit <= units + last; unit++)
        if (*unit->text.text && strcmp(unit->text.text, unknown->text.text) != 0) /* no one size fits both */
            snprintf(t->header->unknown_unit[dimension].text, sizeof(tf_word), "%.18s, %.18s",
                     unit->text.text, unknown->text.text);
    if (unknown && known)
        tf_warn(&t->header->remarks, "%s, in '%s', is taken to have the same unit as %s, in %s",
                tf_meaning_names[unknown - units], unknown->text.text, tf_meaning_names[known - units],
                known->text.text);
    return TF_OK;
}

tf_status tf_decide_units(tf_text_table *t)
{
    TF_TRY(tf_ecsv_lend_units(&t->ecsv, t->width, &t->columns, t->error));
    tf_lend_units(&t->titles, t->filled, &t->columns);
    TF_TRY(decide_dimension(t, TF_X, TF_Z));
    TF_TRY(decide_dimension(t, TF_VX, TF_VZ));
    return decide_dimension(t, TF_M, TF_M);
}
