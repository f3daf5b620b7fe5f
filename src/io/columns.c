#include "src/io/columns.h"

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
    if (separator == ' ')
        while ((unsigned char)*stop > ' ' || (*stop && !is_blank(*stop)))
            stop++;
    else
        stop = strchrnul(stop, separator);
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
    for (const char *at = line; cells->count < TF_MAX_CELLS; at++) {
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

void tf_split_names(const char *line, char separator, tf_cells *cells)
{
    tf_split_line(line, separator, cells);
    if (separator != ' ')
        return;
    size_t kept = 0;
    int depth = 0;
    for (size_t k = 0; k < cells->count; k++) {
        const tf_cell_text cell = cells->cells[k];
        tf_cell_text *last = kept > 0 ? &cells->cells[kept - 1] : NULL;
        if (last && (depth > 0 || (cell.length > 0 && strchr("[(", *cell.text) &&
                                   isalnum((unsigned char)last->text[last->length - (last->length > 0)]))))
            last->length = (size_t)(cell.text + cell.length - last->text);
        else
            cells->cells[kept++] = cell;
        for (size_t i = 0; i < cell.length; i++)
            depth +=
                (cell.text[i] == '[' || cell.text[i] == '(') - (cell.text[i] == ']' || cell.text[i] == ')');
    }
    cells->count = cells->filled = kept;
}

tf_dimension tf_dimension_of(tf_meaning meaning)
{
    return meaning <= TF_Z ? TF_LENGTH : meaning <= TF_VZ ? TF_VELOCITY : meaning == TF_M ? TF_MASS : TF_PURE;
}

static tf_meaning meaning_of(const char *name, size_t length)
{
    char word[32] = " ";
    size_t letters = 1;
    for (size_t i = 0; i < length && letters + 2 < sizeof word; i++)
        if (isalnum((unsigned char)name[i]))
            word[letters++] = (char)tolower((unsigned char)name[i]);
    word[letters] = ' ';
    tf_meaning meaning = 0;
    while (meaning < TF_MEANINGS && !strstr(aliases[meaning], word))
        meaning++;
    return meaning;
}

static tf_word without_brackets(tf_cell_text unit)
{
    tf_word bare = {""};
    for (size_t i = 0, length = 0; i < unit.length && length + 1 < sizeof bare.text; i++)
        if (!strchr("[]()", unit.text[i]) && (length > 0 || !strchr(" _/", unit.text[i])))
            bare.text[length++] = unit.text[i];
    return bare;
}

/* 0 if it is none. */
static double unit_in_cgs(tf_cell_text unit, tf_meaning meaning)
{
    tf_error ignored;
    double in_cgs = 0;
    return meaning <= TF_M && tf_parse_unit(without_brackets(unit).text, tf_dimension_of(meaning), &in_cgs,
                                            &ignored) == TF_OK
               ? in_cgs
               : 0;
}

/* A name may have a number before it, as in 2:x, and a unit after it: x[pc], x (pc), x_pc or x/pc. Only in
 * brackets is an unknown word a unit, since x_err is no x. */
static void name_column(tf_cell_text name, int place, tf_columns *columns)
{
    while (name.length > 0 && strchr("0123456789:.()# ", *name.text))
        name = (tf_cell_text){name.text + 1, name.length - 1};
    for (size_t length = name.length < 32 ? name.length : 32; length > 0; length--) {
        const tf_cell_text rest = {name.text + length, name.length - length};
        const tf_meaning meaning =
            rest.length == 0 || strchr("[( _/", *rest.text) ? meaning_of(name.text, length) : TF_MEANINGS;
        if (meaning == TF_MEANINGS)
            continue;
        const double in_cgs = unit_in_cgs(rest, meaning);
        const bool has_unit = without_brackets(rest).text[0] != '\0';
        if (has_unit && in_cgs == 0 && !strchr("[(", *rest.text))
            continue;
        if (has_unit && in_cgs == 0 && meaning <= TF_M)
            columns->unknown_unit[tf_dimension_of(meaning)] = without_brackets(rest);
        columns->repeated = columns->place[meaning] >= 0 ? (int)meaning : columns->repeated;
        columns->place[meaning] = place;
        columns->in_cgs[meaning] = in_cgs;
        return;
    }
}

void tf_name_columns(const tf_cells *names, tf_columns *columns)
{
    *columns = (tf_columns){names->count, names->filled, .repeated = -1};
    for (int meaning = 0; meaning < TF_MEANINGS; meaning++)
        columns->place[meaning] = -1;
    for (size_t k = 0; k < names->filled; k++)
        name_column(names->cells[k], (int)k, columns);
}

tf_meaning tf_first_missing(const tf_columns *columns)
{
    tf_meaning meaning = TF_X;
    while (meaning < TF_M && columns->place[meaning] >= 0)
        meaning++;
    return meaning;
}

bool tf_take_units(const tf_cells *units, tf_columns *columns)
{
    double in_cgs[TF_MEANINGS] = {0};
    for (tf_meaning meaning = TF_X; meaning <= TF_M; meaning++) {
        const int place = columns->place[meaning];
        const bool has_cell = place >= 0 && (size_t)place < units->filled;
        in_cgs[meaning] = has_cell ? unit_in_cgs(units->cells[place], meaning) : 0;
        if (in_cgs[meaning] == 0 && meaning < TF_M)
            return false;
        if (in_cgs[meaning] == 0 && has_cell)
            columns->unknown_unit[tf_dimension_of(meaning)] = without_brackets(units->cells[place]);
    }
    memcpy(columns->in_cgs, in_cgs, sizeof in_cgs);
    return true;
}
