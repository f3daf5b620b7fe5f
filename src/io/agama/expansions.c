/* The coefficients of Multipole and CylSpline. */
#include <string.h>

#include "src/io/agama/reader.h"
#include "src/potentials/cylspline.h"

static tf_status read_size(tf_agama_reader *reader, tf_ini_section *section, const char *key, int least,
                           int most, size_t *size)
{
    double value = NAN;
    TF_TRY(tf_agama_number(reader, section, key, &value));
    if (!(value >= least && value <= most && value == floor(value)))
        return TF_REFUSE_LINE(section->line, reader->error,
                              "this section needs %s, as a whole number from %d to %d", key, least, most);
    *size = (size_t)value;
    return TF_OK;
}

static tf_status require_coefficients(tf_agama_reader *reader, tf_ini_section *section)
{
    tf_take_key(section, "symmetry");
    if (tf_is_word(section->table_name, "Coefficients"))
        return TF_OK;
    return TF_REFUSE_LINE(
        section->line, reader->error, "%s",
        "this expansion has no Coefficients. It is a recipe that Agama solves: export the result from there");
}

static tf_status next_line(tf_agama_reader *reader, tf_line_cursor *cursor, tf_slice *line)
{
    return tf_next_in_section(cursor, line)
               ? TF_OK
               : TF_REFUSE_LINE(cursor->number, reader->error, "%s", "the coefficients end too early");
}

static tf_status read_numbers(tf_agama_reader *reader, tf_slice line, size_t number, double *values,
                              size_t count)
{
    size_t found = 0;
    TF_TRY(tf_in_context(tf_read_row(line, values, count, &found, reader->error), reader->error, "line %zu",
                         number));
    return found == count
               ? TF_OK
               : TF_REFUSE_LINE(number, reader->error, "expected %zu numbers, and found %zu", count, found);
}

static tf_status read_row(tf_agama_reader *reader, tf_line_cursor *cursor, double *values, size_t count)
{
    tf_slice line;
    TF_TRY(next_line(reader, cursor, &line));
    return read_numbers(reader, line, cursor->number, values, count);
}

static tf_status expect_line(tf_agama_reader *reader, tf_line_cursor *cursor, const char *start,
                             tf_slice *line)
{
    TF_TRY(next_line(reader, cursor, line));
    return strncasecmp(line->text, start, strlen(start)) == 0
               ? TF_OK
               : TF_REFUSE_LINE(cursor->number, reader->error, "expected %s, not '%.*s'", start,
                                TF_QUOTED(*line));
}

static tf_status expect_end(tf_agama_reader *reader, tf_line_cursor *cursor)
{
    for (tf_slice line; tf_next_in_section(cursor, &line);)
        if (*line.text != '#' && *line.text != ';')
            return TF_REFUSE_LINE(cursor->number, reader->error, "'%.*s' follows the coefficients",
                                  TF_QUOTED(line));
    return TF_OK;
}

/* The first block sets a node, and the others must repeat it. */
static tf_status take_node(tf_agama_reader *reader, size_t line, double *grid, size_t node, double value,
                           bool is_first)
{
    if (!is_first)
        return fabs(value - grid[node]) <= 1e-9 * fabs(value)
                   ? TF_OK
                   : TF_REFUSE_LINE(line, reader->error, "the node %s is not that of the first block",
                                    tf_number(value).text);
    grid[node] = value;
    return node == 0 || value - grid[node - 1] > 1e-9 * fabs(value)
               ? TF_OK
               : TF_REFUSE_LINE(line, reader->error, "the nodes do not rise at %s", tf_number(value).text);
}

tf_status tf_agama_multipole(tf_agama_reader *reader, tf_ini_section *section, tf_field_part *part)
{
    size_t radii = 0, lmax = 0;
    TF_TRY(require_coefficients(reader, section));
    TF_TRY(read_size(reader, section, "gridSizeR", 2, TF_MAX_GRID, &radii));
    TF_TRY(read_size(reader, section, "lmax", 0, TF_MAX_ORDER, &lmax));
    tf_take_key(section, "mmax");
    const size_t width = 1 + (lmax + 1) * (lmax + 1);
    double *rows = NULL, grid[TF_MAX_GRID];
    TF_AGAMA_ALLOCATE(reader, rows, 2 * radii * width);
    tf_line_cursor *cursor = &section->table;
    for (size_t block = 0; block < 2; block++) {
        tf_slice line;
        TF_TRY(expect_line(reader, cursor, block == 0 ? "#Phi" : "#dPhi/dr", &line));
        TF_TRY(expect_line(reader, cursor, "#", &line));
        for (size_t node = 0; node < radii; node++) {
            double *row = rows + (block * radii + node) * width;
            TF_TRY(read_row(reader, cursor, row, width));
            TF_TRY(take_node(reader, cursor->number, grid, node, row[0], block == 0));
        }
    }
    TF_TRY(expect_end(reader, cursor));
    if (rows[0] <= 0)
        return TF_REFUSE_LINE(section->line, reader->error, "%s", "the radii of a Multipole must be above 0");
    const tf_multipole_input input = {radii, (int)lmax, rows, rows + radii * width};
    char *table = NULL;
    part->table_bytes = tf_multipole_bytes(&input);
    TF_AGAMA_ALLOCATE(reader, table, part->table_bytes);
    tf_make_multipole(&input, (tf_multipole_table *)table);
    part->potential = (tf_potential){1, {{TF_MULTIPOLE_POTENTIAL}}, table};
    return TF_OK;
}

enum { MOST_NODES = TF_MAX_GRID / 2 };

typedef struct cylinder {
    tf_cylspline_input input;
    double R[MOST_NODES], z[MOST_NODES];
    size_t mmax;
    bool has_grid;
} cylinder;

/* `line` has its m. */
static tf_status read_plane(tf_agama_reader *reader, tf_line_cursor *cursor, tf_slice line, int block,
                            cylinder *c)
{
    const size_t rings = c->input.rings, layers = c->input.layers;
    double m = 0, row[1 + MOST_NODES], *values = NULL;
    TF_TRY(read_numbers(reader, line, cursor->number, &m, 1));
    if (fabs(m) > (double)c->mmax || m != floor(m) || c->input.blocks[block][(int)m + TF_MAX_ORDER])
        return TF_REFUSE_LINE(cursor->number, reader->error, "m = %s comes twice, or is not within mmax",
                              tf_number(m).text);
    TF_TRY(expect_line(reader, cursor, "#", &line));
    const size_t title = TF_MIN(strcspn(line.text, " \t"), line.length);
    TF_TRY(read_numbers(reader, (tf_slice){line.text + title, line.length - title}, cursor->number, row,
                        layers));
    for (size_t layer = 0; layer < layers; layer++)
        TF_TRY(take_node(reader, cursor->number, c->z, layer, row[layer], !c->has_grid));
    TF_AGAMA_ALLOCATE(reader, values, rings * layers);
    for (size_t ring = 0; ring < rings; ring++) {
        TF_TRY(read_row(reader, cursor, row, 1 + layers));
        TF_TRY(take_node(reader, cursor->number, c->R, ring, row[0], !c->has_grid));
        memcpy(values + ring * layers, row + 1, layers * sizeof *row);
    }
    c->input.blocks[block][(int)m + TF_MAX_ORDER] = values;
    c->has_grid = true;
    return TF_OK;
}

static tf_status read_planes(tf_agama_reader *reader, tf_line_cursor *cursor, cylinder *c)
{
    static const char *const titles[] = {"#Phi", "#dPhi/dR", "#dPhi/dz"};
    tf_slice line;
    TF_TRY(expect_line(reader, cursor, titles[0], &line));
    for (int block = 0; tf_next_in_section(cursor, &line);)
        if (block < 2 && tf_is_word(line, titles[block + 1]))
            block++;
        else if (*line.text != '#' && *line.text != ';')
            TF_TRY(read_plane(reader, cursor, line, block, c));
    return TF_OK;
}

static const char *find_fault(const cylinder *c)
{
    const tf_cylspline_input *input = &c->input;
    if (!input->blocks[0][TF_MAX_ORDER])
        return "it has no term with m = 0";
    if (c->R[0] != 0 || c->z[0] > 0 || c->z[input->layers - 1] <= 0)
        return "its grid of R must start at 0, and that of z there or on both sides of it";
    for (int m = 0; m <= 2 * TF_MAX_ORDER; m++)
        for (int block = 1; block < 3; block++)
            if (!input->blocks[block][m] != (!input->blocks[0][m] || !input->blocks[1][TF_MAX_ORDER]))
                return "each of its terms needs both dPhi/dR and dPhi/dz, unless none has any";
    return NULL;
}

tf_status tf_agama_cylspline(tf_agama_reader *reader, tf_ini_section *section, tf_field_part *part)
{
    cylinder c = {{.R = c.R, .z = c.z}};
    TF_TRY(require_coefficients(reader, section));
    TF_TRY(read_size(reader, section, "gridSizeR", 2, MOST_NODES, &c.input.rings));
    TF_TRY(read_size(reader, section, "gridSizez", 2, MOST_NODES, &c.input.layers));
    TF_TRY(read_size(reader, section, "mmax", 0, TF_MAX_ORDER, &c.mmax));
    TF_TRY(read_planes(reader, &section->table, &c));
    if (find_fault(&c))
        return TF_REFUSE_LINE(section->line, reader->error, "this CylSpline cannot be used: %s",
                              find_fault(&c));
    char *table = NULL;
    part->table_bytes = tf_cylspline_bytes(&c.input);
    TF_AGAMA_ALLOCATE(reader, table, part->table_bytes);
    tf_make_cylspline(&c.input, (tf_cylspline_table *)table);
    part->potential = (tf_potential){1, {{TF_CYLSPLINE_POTENTIAL}}, table};
    return TF_OK;
}
