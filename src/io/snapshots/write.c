#include "src/io/snapshots/write.h"

#include <stdio.h>

#include "src/io/hdf5/h5.h"
#include "src/io/snapshots/header.h"

/* A dataset of each /PartTypeN, and where its values lie in a column. */
typedef struct dataset {
    const char *name, *column;
    size_t first, width; /* as in tf_column */
    tf_type stored;
    unsigned option; /* the bit that asks for it; 0: written if there is such a column */
    tf_exponents unit;
} dataset;

static const dataset standard[] = {
    {"Coordinates", "bodies", 0, 3, TF_FLOAT64, .unit = {.length = 1, .a = 1}},
    {"Velocities", "velocities", 0, 3, TF_FLOAT64, .unit = {.velocity = 1, .a = 0.5}},
    {"Masses", "bodies", 3, 0, TF_FLOAT64, .unit.mass = 1},
    {"ParticleIDs", "ids", 0, 0, TF_UINT64},
    {"Softening", TF_SOFTENING_COLUMN, 0, 0, TF_FLOAT64, .unit = {.length = 1, .a = 1}},
    {"Acceleration", TF_TOTAL_FORCE, 0, 3, TF_FLOAT32, TF_WITH_ACCELERATION, {.length = -1, .velocity = 2}},
    {"Potential", TF_TOTAL_FORCE, 3, 0, TF_FLOAT32, TF_WITH_POTENTIAL, {.velocity = 2, .a = -1}},
    {"SelfPotential", TF_SELF_FORCE, 3, 0, TF_FLOAT32, TF_WITH_SELF_POTENTIAL, {.velocity = 2, .a = -1}},
    {"ExternalPotential", TF_EXTERNAL_FORCE, 3, 0, TF_FLOAT32, TF_WITH_EXTERNAL_POTENTIAL, {.velocity = 2}},
};

typedef struct datasets {
    size_t count;
    dataset at[TF_COUNT(standard) + TF_MAX_COLUMNS];
} datasets;

static datasets datasets_of(const tf_snapshot *snapshot, unsigned form, int type)
{
    datasets list = {0};
    for (size_t k = 0; k < TF_COUNT(standard); k++) {
        dataset next = standard[k];
        next.stored = next.stored == TF_FLOAT64 && form & TF_IN_FLOAT32 ? TF_FLOAT32 : next.stored;
        if (next.option ? next.option & form : tf_find_column(&snapshot->columns, next.column) != NULL)
            list.at[list.count++] = next;
    }
    for (const tf_column *column = snapshot->columns.at;
         column < snapshot->columns.at + snapshot->columns.count; column++)
        if (column->carried_types >> type & 1)
            list.at[list.count++] = (dataset){column->name.text + strlen(TF_CARRIED), column->name.text, 0,
                                              column->width, column->type};
    return list;
}

bool tf_snapshot_reads(const tf_column *column, unsigned optional)
{
    for (const dataset *d = standard; d < standard + TF_COUNT(standard); d++)
        if (strcmp(d->column, column->name.text) == 0)
            return d->option == 0 || optional != 0;
    return column->carried_types != 0;
}

bool tf_is_standard_dataset(const char *name)
{
    for (const dataset *d = standard; d < standard + TF_COUNT(standard); d++)
        if (strcmp(d->name, name) == 0)
            return true;
    return strcmp(name, "Mass") == 0 ||
           strcmp(name, "Velocity") == 0; /* readers take these for older spellings */
}

const tf_numbered tf_snapshot_names = {"snapshot_", ".hdf5"};

size_t tf_snapshot_bytes(const tf_snapshot *snapshot, const int64_t count[TF_TYPES], unsigned form)
{
    size_t bytes = 0;
    for (int type = 0; type < TF_TYPES; type++) {
        const datasets list = datasets_of(snapshot, form, type);
        for (const dataset *d = list.at; d < list.at + list.count; d++)
            bytes += tf_array_bytes(&(tf_array){d->stored, (size_t)count[type], d->width});
    }
    return bytes;
}

static double half_width_of(const tf_snapshot *snapshot)
{
    const tf_body *bodies = tf_find_column(&snapshot->columns, "bodies")->data;
    const int64_t count = tf_count_all(snapshot->count);
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        for (int a = 0; a < 3; a++)
            largest = TF_MAX(largest, fabs(bodies[i].position[a]));
    return largest > 0 ? 2 * largest : 1;
}

static void write_run(tf_h5 *file, const tf_snapshot *snapshot)
{
    tf_write_provenance(file, TF_SNAPSHOT_FORMAT_VERSION, &snapshot->provenance);
    tf_h5_set_number(file, "/Run", "G", TF_FLOAT64, snapshot->units->G);
    for (const tf_component *named = snapshot->components;
         named < snapshot->components + snapshot->component_count; named++)
        if (named->id_range[1] > 0)
            tf_h5_set(file, "/Run/Components", named->name,
                      (tf_array){TF_INT64, 2, .data = (void *)named->id_range});
}

static void write_force_error(tf_h5 *file, const char *group, const tf_force_error *measured)
{
    tf_h5_set_number(file, group, "force_error_p99", TF_FLOAT64, measured->p99);
    tf_h5_set_number(file, group, "force_error_median", TF_FLOAT64, measured->median);
    tf_h5_set_number(file, group, "force_error_sample", TF_INT64, (double)measured->sample);
}

static void write_force_errors(tf_h5 *file, const tf_snapshot *snapshot)
{
    const tf_force_errors *errors = &snapshot->force_errors;
    write_force_error(file, "/Run", &errors->all);
    tf_h5_set_number(file, "/Run", "force_error_time", TF_FLOAT64, snapshot->time);
    tf_word group;
    for (int type = 0; type < TF_TYPES; type++) {
        snprintf(group.text, sizeof group.text, "/PartType%d", type);
        if (snapshot->count[type] > 0)
            write_force_error(file, group.text, &errors->of_type[type]);
    }
    for (size_t k = 0; k < snapshot->component_count; k++)
        if (snapshot->components[k].id_range[1] > 0)
            tf_h5_set_number(file, "/Run/ComponentForceErrors", snapshot->components[k].name, TF_FLOAT64,
                             errors->of_component[k].p99);
}

static tf_array values_of(const tf_snapshot *snapshot, const dataset *d, int type)
{
    const tf_array rows = tf_column_rows(tf_find_column(&snapshot->columns, d->column),
                                         tf_window_of_type(snapshot->count, type));
    const tf_type type_in_memory =
        d->stored == TF_UINT64 ? TF_UINT64 : rows.type; /* IDs need no conversion */
    return (tf_array){type_in_memory, rows.rows, d->width, d->width < rows.columns ? rows.columns : 0,
                      (char *)rows.data + d->first * tf_type_bytes(rows.type)};
}

/* With parts = 0 the values are the snapshot's own. */
static tf_status write_file(const char *path, const tf_snapshot *snapshot, int parts, double half_width,
                            tf_error *error)
{
    tf_h5 file;
    tf_h5_create(&file, path, false, error);
    tf_h5_parts joined;
    tf_h5_read_stamps(&file, parts, &joined);
    if (parts == 0 && snapshot->stamp)
        tf_h5_stamp(&file, snapshot->stamp);
    tf_write_snapshot_header(&file, snapshot, half_width);
    write_run(&file, snapshot);
    if (snapshot->has_forces)
        write_force_errors(&file, snapshot);
    file.compression = snapshot->compression;
    for (int type = 0; type < TF_TYPES; type++) {
        const size_t count = (size_t)snapshot->count[type];
        const datasets list = datasets_of(snapshot, snapshot->form, type);
        for (const dataset *d = list.at; count > 0 && d < list.at + list.count; d++) {
            char name[64];
            snprintf(name, sizeof name, "/PartType%d/%s", type, d->name);
            if (parts > 0)
                tf_h5_join(&file, name, (tf_array){d->stored, count, d->width}, &joined);
            else
                tf_h5_write(&file, name, values_of(snapshot, d, type), d->stored);
            if (strncmp(d->column, TF_CARRIED, strlen(TF_CARRIED)) != 0) /* the unit of those is not known */
                tf_write_unit(&file, name, d->unit, snapshot->units);
        }
    }
    return tf_h5_close(&file);
}

tf_status tf_write_snapshot(const char *path, const tf_snapshot *snapshot, tf_error *error)
{
    return write_file(path, snapshot, 0, snapshot->universe ? 0 : half_width_of(snapshot), error);
}

tf_status tf_join_snapshot(const char *path, const tf_snapshot *whole, int parts, tf_error *error)
{
    int64_t most = 0; /* the parts from here on are empty */
    for (int type = 0; type < TF_TYPES; type++)
        most = TF_MAX(most, whole->count[type]);
    double half_width = 0;
    for (int part = 0; !whole->universe && part < TF_MIN(parts, most); part++) {
        tf_path name;
        tf_h5 file;
        double lowest = 0;
        TF_TRY(tf_part_path(&name, path, part, error));
        tf_h5_open(&file, name.text, error);
        tf_h5_get(&file, "/Header", "BoundingBox", &lowest, 1);
        TF_TRY(tf_h5_close(&file));
        half_width = TF_MAX(half_width, -lowest);
    }
    return write_file(path, whole, parts, half_width, error);
}

static void index_dataset(tf_text *xml, const char *file, int type, int64_t count, const dataset *d)
{
    const bool is_geometry = strcmp(d->name, "Coordinates") == 0, is_real = d->stored <= TF_FLOAT32;
    tf_word width = {""};
    if (d->width > 0)
        snprintf(width.text, sizeof width.text, " %zu", d->width);
    if (is_geometry)
        tf_text_add(xml, "   <Geometry GeometryType=\"XYZ\">");
    else
        tf_text_add(xml, "   <Attribute Name=\"%s\" AttributeType=\"%s\" Center=\"Node\">", d->name,
                    d->width <= 1   ? "Scalar"
                    : d->width == 3 ? "Vector"
                                    : "Matrix");
    /* ParaView clamps UInt to 32 bits, whatever the precision. */
    tf_text_add(xml,
                "<DataItem Format=\"HDF\" NumberType=\"%s\" Precision=\"%zu\" "
                "Dimensions=\"%lld%s\">%s:/PartType%d/%s</DataItem></%s>\n",
                is_real ? "Float" : "Int", is_real ? tf_type_bytes(d->stored) : sizeof(int64_t),
                (long long)count, width.text, file, type, d->name, is_geometry ? "Geometry" : "Attribute");
}

void tf_index_snapshot(tf_text *xml, const tf_snapshot *snapshot, const char *file, double time,
                       const int64_t count[TF_TYPES], unsigned form)
{
    tf_text_add(xml,
                " <Grid Name=\"particles\" GridType=\"Collection\" CollectionType=\"Spatial\">\n  <Time "
                "Value=\"%s\"/>\n",
                tf_number(time).text);
    for (int type = 0; type < TF_TYPES; type++) {
        if (count[type] == 0)
            continue;
        tf_text_add(
            xml,
            "  <Grid Name=\"PartType%d\" GridType=\"Uniform\">\n"
            "   <Topology TopologyType=\"Polyvertex\" NumberOfElements=\"%lld\" NodesPerElement=\"1\"/>\n",
            type, (long long)count[type]);
        const datasets list = datasets_of(snapshot, form, type);
        for (size_t k = 0; k < list.count; k++)
            index_dataset(xml, file, type, count[type], &list.at[k]);
        tf_text_add(xml, "  </Grid>\n");
    }
    tf_text_add(xml, " </Grid>\n");
}
