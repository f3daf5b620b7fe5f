#include "src/io/hdf5/map.h"

#include <math.h>
#include <stdio.h>

const tf_numbered tf_map_names = {"map_", ".hdf5"};

static tf_word path_of(const tf_map_field *field)
{
    tf_word path;
    snprintf(path.text, sizeof path.text, "/%s", field->name);
    return path;
}

void tf_write_map(tf_h5 *file, const tf_map *map, tf_array values, tf_type stored)
{
    tf_h5_set_number(file, "/", "Time", TF_FLOAT64, map->time);
    tf_h5_set(file, "/", "Origin", (tf_array){TF_FLOAT64, 2, .data = (double[]){0, 0}});
    tf_h5_set(file, "/", "Spacing",
              (tf_array){TF_FLOAT64, 2, .data = (double[]){map->spacing, map->spacing}});
    tf_array plane = {values.type, map->ny, map->nx, .data = values.data};
    for (const tf_map_field *field = map->fields; field->name; field++) {
        tf_h5_write(file, path_of(field).text, plane, stored);
        tf_h5_set_text(file, path_of(field).text, "unit", field->unit);
        plane.data = (char *)plane.data + tf_array_bytes(&plane);
    }
}

void tf_read_map_header(tf_h5 *file, tf_map *map)
{
    tf_h5_get(file, "/", "Time", &map->time, 1);
    double sides[2] = {0};
    if (tf_h5_get(file, "/", "Spacing", sides, 2) == 2 && sides[0] != sides[1])
        tf_h5_reject(file, "its Spacing is %g by %g m, and cells must be square", sides[0], sides[1]);
    map->spacing = sides[0];
    if (!isfinite(map->time))
        tf_h5_reject(file, "its Time is not finite");
    tf_h5_rows_and_columns(file, path_of(map->fields).text, &map->ny, &map->nx);
    bool is_any_filled = false; /* one that is 0 throughout may never have been written */
    for (const tf_map_field *field = map->fields; field->name; field++) {
        size_t ny = 0, nx = 0;
        tf_h5_rows_and_columns(file, path_of(field).text, &ny, &nx);
        if (nx != map->nx || ny != map->ny)
            tf_h5_reject(file, "%s is shaped (%zu, %zu), and %s (%zu, %zu)", field->name, ny, nx,
                         map->fields->name, map->ny, map->nx);
        is_any_filled = is_any_filled || tf_h5_is_filled(file, path_of(field).text);
    }
    if (!is_any_filled || map->nx == 0 || map->ny == 0)
        tf_h5_reject(file, "it claims %zu by %zu cells, and holds no values for them", map->nx, map->ny);
}

void tf_read_map_field(tf_h5 *file, const tf_map *map, int field, double *values)
{
    tf_h5_read(file, path_of(&map->fields[field]).text,
               (tf_array){TF_FLOAT64, map->ny, map->nx, .data = values});
}

/* The axes go in the order z, y, x, and the origin is the middle of the first cell. A mesh of two dimensions
 * would land in the y-z plane. */
void tf_index_map(tf_text *xml, const char *file, const tf_map *map, tf_type stored)
{
    static const char triple[] =
        "<DataItem Format=\"XML\" NumberType=\"Float\" Precision=\"8\" Dimensions=\"3\">";
    const tf_word half = tf_number(map->spacing / 2), whole = tf_number(map->spacing);
    tf_text_add(xml,
                " <Grid Name=\"map\" GridType=\"Uniform\">\n  <Time Value=\"%s\"/>\n"
                "  <Topology TopologyType=\"3DCoRectMesh\" Dimensions=\"1 %zu %zu\"/>\n  <Geometry "
                "GeometryType=\"ORIGIN_DXDYDZ\">\n"
                "   %s0 %s %s</DataItem>\n   %s1 %s %s</DataItem>\n  </Geometry>\n",
                tf_number(map->time).text, map->ny, map->nx, triple, half.text, half.text, triple, whole.text,
                whole.text);
    for (const tf_map_field *field = map->fields; field->name; field++)
        tf_text_add(xml,
                    "  <Attribute Name=\"%s\" AttributeType=\"Scalar\" Center=\"Node\"><DataItem "
                    "Format=\"HDF\" NumberType=\"Float\" "
                    "Precision=\"%zu\" Dimensions=\"1 %zu %zu\">%s:/%s</DataItem></Attribute>\n",
                    field->name, tf_type_bytes(stored), map->ny, map->nx, file, field->name);
    tf_text_add(xml, " </Grid>\n");
}
