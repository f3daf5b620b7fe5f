#include "src/io/snapshots/text_columns.h"

#include <ctype.h>
#include <string.h>

const char *const tf_meaning_names[TF_MEANINGS] = {"x", "y", "z", "vx", "vy", "vz", "m", "id", "type"};

/* In lower case, and without anything that is not a letter or a digit. */
static const char *const aliases[TF_MEANINGS] = {
    " x posx positionx xpos xposition rx coordinatesx coordinates0 points0 ",
    " y posy positiony ypos yposition ry coordinatesy coordinates1 points1 ",
    " z posz positionz zpos zposition rz coordinatesz coordinates2 points2 ",
    " vx velx velocityx xvel xvelocity velocitiesx velocities0 ",
    " vy vely velocityy yvel yvelocity velocitiesy velocities1 ",
    " vz velz velocityz zvel zvelocity velocitiesz velocities2 ",
    " m mass masses particlemass ",
    " id ids pid particleid particleids ",
    " type ptype parttype particletype ",
};

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* Returns where the cell's separator, or the line's end, is. */
static const char *read_cell(const char *at, char separator, tf_cell_text *cell)
{
    const char *closing = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL,
               *stop = closing ? closing + 1 : at;
    stop = separator == ' ' ? stop + strcspn(stop, " \t") : strchrnul(stop, separator);
    const char *last = stop;
    while (last > at && is_blank(last[-1]))
        last--;
    *cell = closing && closing + 1 == last ? (tf_cell_text){at + 1, (size_t)(closing - at - 1)}
                                           : (tf_cell_text){at, (size_t)(last - at)};
    return stop;
}

void tf_split_line(const char *line, char separator, tf_cells *cells)
{
    cells->count = cells->filled = 0;
    for (const char *at = line + (separator == '|' && *line == '|'); cells->count < TF_MAX_CELLS; at++) {
        while (is_blank(*at) && (*at != separator || separator == ' '))
            at++;
        if (separator == ' ' && !*at)
            return;
        at = read_cell(at, separator, &cells->cells[cells->count++]);
        cells->filled = cells->cells[cells->count - 1].length > 0 ? cells->count : cells->filled;
        if (!*at)
            return;
    }
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

/* Joins cells that blanks divide within brackets, before one of `leaders`, or after one of `trailers`. */
static void split_and_join(const char *line, char separator, const char *leaders, const char *trailers,
                           tf_cells *cells)
{
    tf_split_line(line, separator, cells);
    if (separator != ' ')
        return;
    size_t kept = 0;
    int depth = 0;
    for (size_t k = 0; k < cells->count; k++) {
        const tf_cell_text cell = cells->cells[k];
        tf_cell_text *last = kept > 0 && cells->cells[kept - 1].length > 0 ? &cells->cells[kept - 1] : NULL;
        if (last && (depth > 0 || is_one_of(*cell.text, leaders) ||
                     is_one_of(last->text[last->length - 1], trailers)))
            last->length = (size_t)(cell.text + cell.length - last->text);
        else
            cells->cells[kept++] = cell;
        for (size_t i = 0; i < cell.length; i++)
            depth += is_one_of(cell.text[i], "[(") - is_one_of(cell.text[i], "])");
    }
    cells->count = cells->filled = kept;
}

/* In "(1)x (2)y" the brackets begin the names. */
void tf_split_names(const char *line, char separator, tf_cells *cells)
{
    split_and_join(line, separator, is_one_of(line[strspn(line, " \t")], "[(") ? "" : "[(", "", cells);
}

void tf_split_units(const char *line, char separator, tf_cells *cells)
{
    split_and_join(line, separator, "*/", "*/", cells);
}

tf_meaning tf_meaning_of(tf_cell_text name)
{
    char word[32] = " ";
    size_t letters = 1;
    for (size_t i = 0; i < name.length && letters + 2 < sizeof word; i++)
        if (isalnum((unsigned char)name.text[i]))
            word[letters++] = (char)tolower((unsigned char)name.text[i]);
    word[letters] = ' ';
    tf_meaning meaning = 0;
    while (meaning < TF_MEANINGS && !strstr(aliases[meaning], word))
        meaning++;
    return meaning;
}

bool tf_have_same_order(const tf_text_columns *a, const tf_text_columns *b)
{
    return memcmp(a->index, b->index, TF_M * sizeof *a->index) == 0 &&
           (a->index[TF_M] == b->index[TF_M] || a->index[TF_M] < 0 || b->index[TF_M] < 0);
}

/* In catalogues m_g and M_G are magnitudes in the g band, and not masses in grams. */
static bool is_magnitude(tf_cell_text name, const tf_column_unit *unit)
{
    return strcasecmp(unit->text.text, "mag") == 0 ||
           (name.length == 3 && is_one_of(name.text[1], "_ ") && strcasecmp(unit->text.text, "g") == 0);
}

/* A name may have a number before it, as in 2:x, and a unit after it: x[pc], x (pc), x_pc or x/pc. Only in
 * brackets is an unknown word a unit, since x_err is no x. */
static void name_column(tf_cell_text name, int index, tf_text_columns *columns)
{
    while (name.length > 0 && strchr("0123456789:.()# ", *name.text))
        name = (tf_cell_text){name.text + 1, name.length - 1};
    for (size_t length = name.length < 32 ? name.length : 32; length > 0; length--) {
        const tf_cell_text rest = {name.text + length, name.length - length};
        const tf_meaning meaning = rest.length == 0 || strchr("[( _/", *rest.text)
                                       ? tf_meaning_of((tf_cell_text){name.text, length})
                                       : TF_MEANINGS;
        if (meaning == TF_MEANINGS)
            continue;
        const tf_column_unit unit = tf_read_column_unit(meaning, rest);
        const bool has_suffix = strspn(rest.text, "[]() _/") < rest.length && !strchr("[(", *rest.text);
        if (has_suffix && unit.in_cgs == 0)
            continue;
        if (meaning == TF_M && is_magnitude(name, &unit))
            return;
        tf_note_unit(&columns->units, meaning, rest);
        columns->repeated = columns->index[meaning] >= 0 ? (int)meaning : columns->repeated;
        columns->index[meaning] = index;
        return;
    }
}

void tf_name_columns(const tf_cells *names, tf_text_columns *columns)
{
    *columns = (tf_text_columns){names->count, names->filled, .repeated = -1};
    for (int meaning = 0; meaning < TF_MEANINGS; meaning++)
        columns->index[meaning] = -1;
    for (size_t k = 0; k < names->filled; k++)
        name_column(names->cells[k], (int)k, columns);
}

tf_meaning tf_first_missing(const tf_text_columns *columns)
{
    tf_meaning meaning = TF_X;
    while (meaning < TF_M && columns->index[meaning] >= 0)
        meaning++;
    return meaning;
}
