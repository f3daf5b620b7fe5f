#include "src/potentials/field.h"

static const tf_placement unmoved = {1, .matrix = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

tf_modifier tf_scaling_by(double length, double potential)
{
    return (tf_modifier){.matrix = {{1 / length}, {0, 1 / length}, {0, 0, 1 / length}}, .factor = potential};
}

static void transform(tf_placement *placement, const double by[3][3])
{
    const tf_placement before = *placement;
    for (int a = 0; a < 3; a++) {
        placement->shift[a] = tf_inner(by[a], before.shift);
        for (int b = 0; b < 3; b++)
            placement->matrix[a][b] = by[a][0] * before.matrix[0][b] + by[a][1] * before.matrix[1][b] +
                                      by[a][2] * before.matrix[2][b];
    }
}

/* Returns the time within the modifier. */
static double modify(tf_placement *placement, const tf_modifier *modifier, double time)
{
    if (!modifier)
        return time;
    time = modify(placement, modifier->outer, time);
    double centre[3] = {0}, angle = 0, amplitude = 1, scale[2] = {1, 1}, a[3] = {0};
    tf_time_table_at(&modifier->centre, time, centre);
    tf_time_table_at(&modifier->angle, time, &angle);
    tf_time_table_at(&modifier->amplitude, time, &amplitude);
    tf_time_table_at(&modifier->scale, time, scale);
    tf_time_table_at(&modifier->acceleration, time, a);
    placement->amplitude *= (modifier->factor != 0 ? modifier->factor : 1) * amplitude * scale[0] / scale[1];
    for (int axis = 0; axis < 3; axis++)
        placement->shift[axis] += centre[axis];
    if (tf_inner(modifier->matrix[0], modifier->matrix[0]) > 0)
        transform(placement, modifier->matrix);
    const double cosine = cos(angle) / scale[1], sine = sin(angle) / scale[1];
    transform(placement, (const double[3][3]){{cosine, sine}, {-sine, cosine}, {0, 0, 1 / scale[1]}});
    if (modifier->acceleration.rows > 0)
        transform(placement, (const double[3][3]){{a[0], a[1], a[2]}});
    return modifier->time_unit > 0 ? time / modifier->time_unit : time;
}

tf_placement tf_place_part(const tf_field_part *part, double time)
{
    tf_placement placement = unmoved;
    modify(&placement, part->modifier, time);
    return placement;
}

static tf_placement place_in_field(const tf_field *field, const tf_field_part *part, double time)
{
    tf_placement placement = tf_place_part(part, time);
    double amplitude = 1;
    tf_time_table_at(&field->amplitude, time, &amplitude);
    tf_time_table_at(&field->centre, time, placement.centre);
    placement.amplitude *= amplitude;
    return placement;
}

tf_placement tf_placement_rate(const tf_field *field, const tf_field_part *part, double time, double other)
{
    const tf_placement first = place_in_field(field, part, time), second = place_in_field(field, part, other);
    const double per_time = other != time ? 1 / (other - time) : 0;
    tf_placement rate = {(second.amplitude - first.amplitude) * per_time};
    for (int a = 0; a < 3; a++) {
        rate.centre[a] = (second.centre[a] - first.centre[a]) * per_time;
        rate.shift[a] = (second.shift[a] - first.shift[a]) * per_time;
        for (int b = 0; b < 3; b++)
            rate.matrix[a][b] = (second.matrix[a][b] - first.matrix[a][b]) * per_time;
    }
    return rate;
}

static bool is_only_moved(const tf_placement *placement)
{
    bool is_same = placement->amplitude == 1;
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            is_same = is_same && placement->shift[a] == 0 && placement->matrix[a][b] == unmoved.matrix[a][b];
    return is_same;
}

static bool varies(const tf_time_table *table)
{
    return table->rows > 1 || (table->rows == 1 && table->goes_on && table->rates);
}

bool tf_field_changes(const tf_field *field)
{
    for (const tf_field_part *part = field->parts; part; part = part->next)
        for (const tf_modifier *m = part->modifier; m; m = m->outer)
            if (varies(&m->centre) || varies(&m->angle) || varies(&m->amplitude) || varies(&m->scale) ||
                varies(&m->acceleration))
                return true;
    return varies(&field->centre) || varies(&field->amplitude);
}

void tf_field_state_at(const tf_field *field, double time, double state[6])
{
    tf_time_table_at(&field->centre, time, state);
    tf_time_table_rates(&field->centre, time, state + 3);
}

size_t tf_table_bytes(const tf_field *field)
{
    size_t bytes = 0;
    for (const tf_field_part *part = field->parts; part; part = part->next)
        bytes += part->table_bytes;
    return bytes;
}

tf_status tf_upload_tables(tf_device *device, const tf_field *field, char *tables, tf_error *error)
{
    size_t offset = 0;
    for (const tf_field_part *part = field->parts; part; offset += part->table_bytes, part = part->next)
        if (part->table_bytes > 0)
            TF_TRY(tf_upload(device, tables + offset, part->potential.table, part->table_bytes, error));
    return TF_OK;
}

tf_potential_work tf_work_of_part(const tf_field *field, const tf_field_part *part, double time,
                                  const char *tables, size_t offset)
{
    tf_potential_work work = {.potential = part->potential, .placement = place_in_field(field, part, time)};
    work.potential.table = part->table_bytes > 0 ? tables + offset : NULL;
    work.is_only_moved = is_only_moved(&work.placement);
    return work;
}

void tf_add_placed(tf_force *force, const tf_potential *potential, const tf_placement *placement,
                   const double position[3])
{
    double offset[3], x[3];
    for (int a = 0; a < 3; a++)
        offset[a] = position[a] - placement->centre[a];
    tf_into_frame(placement, offset, x);
    const tf_force own = tf_evaluate_potential(potential, x, tf_is_axisymmetric(potential)),
                   more = tf_out_of_frame(placement, &own);
    tf_add_force(force, &more);
}

void tf_add_field(tf_force *force, const tf_field *field, const double *centre, double time,
                  const double position[3])
{
    for (const tf_field_part *part = field->parts; part; part = part->next) {
        tf_placement placement = place_in_field(field, part, time);
        if (centre)
            memcpy(placement.centre, centre, sizeof placement.centre);
        if (placement.amplitude != 0)
            tf_add_placed(force, &part->potential, &placement, position);
    }
}
