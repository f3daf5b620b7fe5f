/* The columns of a table that its user asks to carry. One without a declared type is int64 if all of its
 * cells are plain whole numbers, and otherwise float64. */
#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <stdlib.h>

#include "src/io/snapshots/text.h"

typedef enum likeness { UNLIKE, BUT_FOR_A_UNIT, BUT_FOR_SPELLING, SAME } likeness;

/* In letters and digits alone, and in any case, so that FeH finds [Fe/H]. */
static bool is_spelt_alike(const char *title, size_t length, const char *name)
{
    for (const char *end = title + length;; title++, name++) {
        while (title < end && !isalnum((unsigned char)*title))
            title++;
        while (*name && !isalnum((unsigned char)*name))
            name++;
        if (title == end || tolower((unsigned char)*title) != tolower((unsigned char)*name))
            return title == end && !*name;
    }
}

static likeness compare(tf_cell_text title, const char *name)
{
    if (title.length == strlen(name) && memcmp(title.text, name, title.length) == 0)
        return SAME;
    if (is_spelt_alike(title.text, title.length, name))
        return BUT_FOR_SPELLING;
    for (size_t length = 1; length < title.length; length++)
        if (strchr("[(", title.text[length]) && is_spelt_alike(title.text, length, name))
            return BUT_FOR_A_UNIT;
    return UNLIKE;
}

/* A softening length without a unit has that of the positions. */
static tf_status scale_softening(tf_text_table *t, tf_cell_text title, size_t cell)
{
    const size_t name = TF_MIN(strcspn(title.text, "[("), title.length);
    const tf_column_unit bracketed =
        tf_read_column_unit(TF_X, (tf_cell_text){title.text + name, title.length - name});
    const double own = bracketed.in_cgs > 0 ? bracketed.in_cgs : t->columns.units.as_length[cell],
                 of_positions = t->header->in_cgs[TF_LENGTH];
    t->softening_scale = own > 0 ? own / of_positions : 1;
    return own == 0 || of_positions > 0 ? TF_OK
                                        : TF_REFUSE(t->error,
                                                    "column %zu has a unit, and the positions have none to "
                                                    "convert it to: give both one, or neither",
                                                    cell + 1);
}

tf_status tf_find_carried(tf_text_table *t)
{
    tf_cells titles;
    tf_split_column_names(t, &titles);
    for (size_t k = 0; k < t->input->carry_count; k++) {
        const char *name = tf_carried_name(&t->input->carry[k]);
        likeness best = UNLIKE;
        size_t equals = 0;
        for (size_t cell = 0; cell < titles.filled; cell++) {
            const likeness found = compare(titles.cells[cell], name);
            equals = found > best ? 1 : equals + (found == best);
            t->carried_cell[k] = found > best ? cell + t->has_row_names : t->carried_cell[k];
            best = TF_MAX(best, found);
        }
        if (best == UNLIKE)
            return TF_REFUSE(t->error, "%s asks for %s, and %s names no such column",
                             tf_option_that_asks(t->input, k), name,
                             t->input->columns ? "columns" : "the header");
        if (equals > 1)
            return TF_REFUSE(t->error, "%s asks for %s, which fits %zu columns: name them apart with columns",
                             tf_option_that_asks(t->input, k), name, equals);
        if (tf_is_softening(t->input, k))
            TF_TRY(
                scale_softening(t, titles.cells[t->carried_cell[k] - t->has_row_names], t->carried_cell[k]));
        const int declared = t->columns.declared[t->carried_cell[k]];
        t->header->carried[k] =
            (tf_carried){declared ? (tf_type)(declared - 1) : TF_INT64, .is_guessed = !declared};
    }
    return TF_OK;
}

static bool is_one_of(tf_cell_text cell, const char *const *words)
{
    while (*words && !(strlen(*words) == cell.length && strncasecmp(*words, cell.text, cell.length) == 0))
        words++;
    return *words;
}

static bool is_plain_integer(tf_cell_text cell)
{
    const size_t sign = cell.length > 0 && strchr("+-", *cell.text);
    return cell.length > sign && strspn(cell.text + sign, "0123456789") >= cell.length - sign;
}

typedef union any_value {
    double float64;
    float float32;
    uint64_t bits64;
    uint32_t bits32;
    uint16_t bits16;
    uint8_t bits8;
} any_value;

static bool read_integer(tf_cell_text cell, tf_type type, any_value *value)
{
    const size_t bytes = tf_type_bytes(type);
    const bool is_signed = *tf_type_name(type) == 'i', is_negative = cell.length > 0 && *cell.text == '-';
    const uint64_t largest = type == TF_BOOL ? 1 : UINT64_MAX >> (64 - 8 * bytes + is_signed);
    if (type == TF_BOOL && is_one_of(cell, (const char *const[]){"true", "false", NULL})) {
        value->bits8 = tolower((unsigned char)*cell.text) == 't';
        return true;
    }
    if (!is_plain_integer(cell))
        return false;
    errno = 0;
    const uint64_t size = strtoull(cell.text + is_negative, NULL, 10), bits = is_negative ? -size : size;
    *value = bytes == 8   ? (any_value){.bits64 = bits}
             : bytes == 4 ? (any_value){.bits32 = (uint32_t)bits}
             : bytes == 2 ? (any_value){.bits16 = (uint16_t)bits}
                          : (any_value){.bits8 = (uint8_t)bits};
    return errno == 0 && size <= (!is_negative ? largest : is_signed ? largest + 1 : 0);
}

/* Programs write a missing value in many ways. */
static bool read_real(tf_cell_text cell, tf_type type, tf_decimal *decimal, any_value *value)
{
    if (is_one_of(cell, (const char *const[]){"", "nan", "-nan", "na", "n/a", "null", "--", NULL}))
        decimal->value = NAN;
    else if (is_one_of(cell, (const char *const[]){"inf", "+inf", "-inf", NULL}))
        decimal->value = *cell.text == '-' ? -INFINITY : INFINITY;
    else if (!tf_is_number(cell, decimal) ||
             fabs(decimal->value) > (type == TF_FLOAT32 ? 0x1.fffffefp127 : DBL_MAX))
        return false;
    *value = type == TF_FLOAT32 ? (any_value){.float32 = (float)decimal->value} : (any_value){decimal->value};
    return true;
}

tf_status tf_read_carried(tf_text_table *t, int type, tf_particles into)
{
    for (size_t k = 0; k < t->input->carry_count && !(t->input->ignored_types >> type & 1); k++) {
        const size_t index = t->carried_cell[k];
        const tf_cell_text cell = index < t->cells.count ? t->cells.cells[index] : (tf_cell_text){"", 0};
        tf_carried *found = &t->header->carried[k];
        if (found->is_guessed && !is_plain_integer(cell))
            *found = (tf_carried){TF_FLOAT64, .types = found->types};
        found->types |= 1U << type;
        const tf_array room = tf_particles_column(into, tf_column_to_fill(t->input, k));
        const tf_type wanted = room.data ? room.type : found->type;
        tf_decimal decimal = {0};
        any_value value = {0};
        if (!(wanted <= TF_FLOAT32 ? read_real(cell, wanted, &decimal, &value)
                                   : read_integer(cell, wanted, &value)))
            return TF_REFUSE(t->error, "column %zu (%s): '%.*s' is no %s", index + 1,
                             tf_carried_name(&t->input->carry[k]), (int)TF_MIN(cell.length, 40), cell.text,
                             tf_type_name(wanted));
        if (wanted == TF_FLOAT64 && is_plain_integer(cell) && fabs(decimal.value) > 0x1p53 &&
            !t->columns.declared[index])
            return TF_REFUSE(
                t->error,
                "column %zu (%s): '%.*s' would lose digits, since other cells make the column float64",
                index + 1, tf_carried_name(&t->input->carry[k]), (int)TF_MIN(cell.length, 40), cell.text);
        TF_TRY(tf_note_decimal_mark(t, cell, decimal));
        if (room.data && tf_is_softening(t->input, k))
            value.float64 *= t->softening_scale;
        if (room.data)
            memcpy(room.data, &value, tf_type_bytes(wanted));
    }
    return TF_OK;
}
