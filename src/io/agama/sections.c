/* The sections of a file, by their types. */
#include <string.h>

#include "src/io/agama/reader.h"
#include "src/potentials/analytic.h"

enum { MOST_DEPTH = 8, MOST_SECTIONS = 4096, MOST_BYTES = 1 << 30 };

void *tf_agama_memory(tf_agama_reader *reader, size_t bytes)
{
    reader->bytes += bytes;
    void *memory = reader->bytes <= MOST_BYTES ? tf_document_memory(reader->source->memory, bytes) : NULL;
    if (!memory)
        tf_error_set(reader->error, "its tables take more than the memory, or the limit of %s",
                     tf_bytes(MOST_BYTES).text);
    return memory;
}

tf_status tf_agama_open(tf_agama_reader *reader, tf_slice written, const char **name, const char **text)
{
    const char *slash = strrchr(reader->name, '/');
    const size_t directory = slash && *written.text != '/' ? (size_t)(slash + 1 - reader->name) : 0;
    char *joined = NULL;
    TF_AGAMA_ALLOCATE(reader, joined, directory + written.length + 1);
    memcpy(joined, reader->name, directory);
    memcpy(joined + directory, written.text, written.length);
    *name = joined;
    return reader->source->read(reader->source->context, joined, text, reader->error);
}

tf_status tf_agama_number(tf_agama_reader *reader, tf_ini_section *section, const char *key, double *value)
{
    const tf_ini_entry *entry = tf_take_key(section, key);
    size_t count = 1;
    if (entry)
        TF_TRY(tf_in_context(tf_read_row(entry->value, value, 1, &count, reader->error), reader->error,
                             "line %zu: %s", entry->line, key));
    return count == 1 ? TF_OK : TF_REFUSE_LINE(entry->line, reader->error, "%s takes one number", key);
}

static tf_status read_length(tf_agama_reader *reader, tf_ini_section *section, const char *key,
                             bool may_be_zero, double *value)
{
    TF_TRY(tf_agama_number(reader, section, key, value));
    if (*value > 0 || (*value == 0 && may_be_zero))
        return TF_OK;
    return TF_REFUSE_LINE(tf_take_key(section, key)->line, reader->error, "%s must be %s 0", key,
                          may_be_zero ? "at least" : "above");
}

static tf_status add_within(tf_agama_reader *reader, tf_modifier inner, const tf_modifier **modifier)
{
    tf_modifier *own = NULL;
    TF_AGAMA_ALLOCATE(reader, own, 1);
    *own = inner;
    own->outer = *modifier;
    *modifier = own;
    return TF_OK;
}

static const struct formula {
    const char *type;
    tf_potential_kind kind;
} formulas[] = {{"Plummer", TF_PLUMMER_POTENTIAL}, {"Dehnen", TF_HERNQUIST_POTENTIAL},
                {"NFW", TF_NFW_POTENTIAL},         {"MiyamotoNagai", TF_DISC_POTENTIAL},
                {"LongMurali", TF_BAR_POTENTIAL},  {"Logarithmic", TF_LOGARITHMIC_POTENTIAL}};

static tf_status read_logarithmic(tf_agama_reader *reader, tf_ini_section *section, tf_field_part *part)
{
    double speed = 1, axes[3] = {1, 1, 1};
    TF_TRY(tf_agama_number(reader, section, "v0", &speed));
    TF_TRY(read_length(reader, section, "axisRatioY", false, &axes[1]));
    TF_TRY(read_length(reader, section, "axisRatioZ", false, &axes[2]));
    part->potential.terms->strength = speed * speed;
    return add_within(reader, tf_squeezing_by(axes), &part->modifier);
}

static tf_status require_hernquist(tf_agama_reader *reader, tf_ini_section *section)
{
    static const char *const keys[] = {"gamma", "axisRatioY", "axisRatioZ"};
    for (size_t k = 0; k < TF_COUNT(keys); k++) {
        double value = 1;
        TF_TRY(tf_agama_number(reader, section, keys[k], &value));
        if (value != 1)
            return TF_REFUSE_LINE(tf_take_key(section, keys[k])->line, reader->error,
                                  "Dehnen is taken only with %s = 1: export it from Agama as a Multipole",
                                  keys[k]);
    }
    return TF_OK;
}

static tf_status read_formula(tf_agama_reader *reader, tf_ini_section *section, tf_potential_kind kind,
                              tf_field_part *part)
{
    part->potential = (tf_potential){1, {{kind, 1, 1, 1}}};
    tf_potential_term *term = part->potential.terms;
    TF_TRY(read_length(reader, section, "scaleRadius",
                       kind != TF_NFW_POTENTIAL && kind != TF_HERNQUIST_POTENTIAL, &term->radius));
    if (kind == TF_LOGARITHMIC_POTENTIAL)
        return read_logarithmic(reader, section, part);
    TF_TRY(tf_agama_number(reader, section, "mass", &term->strength));
    term->strength *= reader->source->G;
    if (kind == TF_DISC_POTENTIAL || kind == TF_BAR_POTENTIAL)
        TF_TRY(read_length(reader, section, "scaleHeight", false, &term->shape));
    if (kind == TF_BAR_POTENTIAL) {
        if (!tf_take_key(section, "barLength"))
            return TF_REFUSE_LINE(section->line, reader->error, "%s", "LongMurali needs barLength");
        TF_TRY(read_length(reader, section, "barLength", true, &term->length));
        term->kind = term->length > 0 ? kind : TF_DISC_POTENTIAL;
    }
    return kind == TF_HERNQUIST_POTENTIAL ? require_hernquist(reader, section) : TF_OK;
}

static tf_status read_acceleration(tf_agama_reader *reader, tf_ini_section *section, tf_field_part *part)
{
    const tf_ini_entry *file = tf_take_key(section, "file");
    tf_modifier slope = {0};
    if (!file)
        return TF_REFUSE_LINE(section->line, reader->error, "%s", "UniformAcceleration needs file");
    TF_TRY(tf_agama_quantity(reader, file, 3, &slope.acceleration));
    part->potential = (tf_potential){1, {{TF_SLOPE_POTENTIAL}}};
    return add_within(reader, slope, &part->modifier);
}

static tf_status read_part(tf_agama_reader *reader, tf_ini_section *section, const tf_ini_entry *type,
                           const tf_modifier *modifier)
{
    tf_field_part *part = NULL;
    TF_AGAMA_ALLOCATE(reader, part, 1);
    part->modifier = modifier;
    *reader->last_part = part;
    reader->last_part = &part->next;
    if (tf_is_word(type->value, "Multipole"))
        return tf_agama_multipole(reader, section, part);
    if (tf_is_word(type->value, "CylSpline"))
        return tf_agama_cylspline(reader, section, part);
    if (section->table.next)
        return TF_REFUSE_LINE(type->line, reader->error, "the type %.*s is not taken with %.*s",
                              TF_QUOTED(type->value), TF_QUOTED(section->table_name));
    if (tf_is_word(type->value, "UniformAcceleration"))
        return read_acceleration(reader, section, part);
    for (const struct formula *formula = formulas; formula < formulas + TF_COUNT(formulas); formula++)
        if (tf_is_word(type->value, formula->type))
            return read_formula(reader, section, formula->kind, part);
    return TF_REFUSE_LINE(type->line, reader->error,
                          "the type %.*s is not taken: export it from Agama as a Multipole or a CylSpline",
                          TF_QUOTED(type->value));
}

static tf_status read_file(tf_agama_reader *reader, tf_slice written, const tf_modifier *outer);

static tf_status include(tf_agama_reader *reader, size_t line, tf_slice name, const tf_modifier *outer)
{
    return tf_in_context(read_file(reader, name, outer), reader->error, "line %zu", line);
}

/* A row of an Evolving potential. Its time is NaN if there is none. */
typedef struct member {
    double time;
    tf_slice name;
    size_t line;
} member;

static tf_status next_member(tf_agama_reader *reader, tf_line_cursor *cursor, double after, member *next)
{
    tf_slice line = {"#"};
    next->time = NAN;
    while (*line.text == '#' || *line.text == ';')
        if (!tf_next_in_section(cursor, &line))
            return TF_OK;
    const size_t digits = TF_MIN(strcspn(line.text, " \t"), line.length);
    size_t count = 0;
    *next = (member){NAN, tf_trim((tf_slice){line.text + digits, line.length - digits}), cursor->number};
    if (tf_read_row((tf_slice){line.text, digits}, &next->time, 1, &count, reader->error) != TF_OK ||
        count != 1 || next->name.length == 0)
        return TF_REFUSE_LINE(next->line, reader->error, "expected a time and a file, not '%.*s'",
                              TF_QUOTED(line));
    return next->time <= after ? TF_REFUSE_LINE(next->line, reader->error, "%s",
                                                "its time is not later than that of the row before")
                               : TF_OK;
}

/* A member's weight falls from 1 to 0 towards each neighbour: evenly, or at once half way. */
static tf_status weigh_member(tf_agama_reader *reader, const double times[3], bool is_linear,
                              const tf_modifier **modifier)
{
    double *rows = NULL, *row = NULL;
    TF_AGAMA_ALLOCATE(reader, rows, 10);
    row = rows;
    for (int k = 0; k < 3; k++) {
        const double middle = (times[1] + times[k]) / 2;
        for (int half = 0; !isnan(times[k]) && half < (is_linear || k == 1 ? 1 : 2); half++) {
            *row++ = is_linear || k == 1 ? times[k] : half == 0 ? nextafter(middle, -INFINITY) : middle;
            *row++ = k == 1 || (!is_linear && half == (k == 0));
        }
    }
    return add_within(reader, (tf_modifier){.amplitude = {(size_t)(row - rows) / 2, 1, rows}}, modifier);
}

static tf_status read_evolving(tf_agama_reader *reader, tf_ini_section *section, const tf_modifier *outer)
{
    const tf_ini_entry *blend = tf_take_key(section, "interpLinear");
    blend = blend ? blend : tf_take_key(section, "linearInterp");
    const bool is_linear = blend && (tf_is_word(blend->value, "true") || tf_is_word(blend->value, "1"));
    if (blend && !is_linear && !tf_is_word(blend->value, "false") && !tf_is_word(blend->value, "0"))
        return TF_REFUSE_LINE(blend->line, reader->error, "expected true or false, not '%.*s'",
                              TF_QUOTED(blend->value));
    member own = {NAN}, next = {NAN};
    if (tf_is_word(section->table_name, "Timestamps"))
        TF_TRY(next_member(reader, &section->table, NAN, &own));
    if (isnan(own.time))
        return TF_REFUSE_LINE(section->line, reader->error, "%s",
                              "Evolving needs a line Timestamps, and then rows of a time and a file");
    for (double before = NAN; !isnan(own.time); own = next) {
        const tf_modifier *modifier = outer;
        TF_TRY(next_member(reader, &section->table, own.time, &next));
        TF_TRY(weigh_member(reader, (double[]){before, own.time, next.time}, is_linear, &modifier));
        TF_TRY(include(reader, own.line, own.name, modifier));
        reader->field->has_jumps = reader->field->has_jumps || (!is_linear && !isnan(before));
        before = own.time;
    }
    return TF_OK;
}

static tf_status read_potential(tf_agama_reader *reader, tf_ini_section *section, const tf_modifier *modifier)
{
    tf_error *error = reader->error;
    if (++reader->sections > MOST_SECTIONS)
        return TF_REFUSE_LINE(section->line, error,
                              "a field may have at most %d sections, with all that it includes",
                              MOST_SECTIONS);
    if (section->lacks_parameters)
        return TF_REFUSE_LINE(section->line, error, "%s",
                              "Agama has exported this section without its parameters. Write them in, and "
                              "remove the line '#other parameters are not stored'");
    TF_TRY(tf_agama_modifiers(reader, section, &modifier));
    const tf_ini_entry *type = tf_take_key(section, "type"),
                       *file = type ? NULL : tf_take_key(section, "file");
    if (type)
        TF_TRY(tf_is_word(type->value, "Evolving") ? read_evolving(reader, section, modifier)
                                                   : read_part(reader, section, type, modifier));
    else if (file && !section->table.next)
        TF_TRY(include(reader, file->line, file->value, modifier));
    else
        return TF_REFUSE_LINE(section->line, error, "%s",
                              "this section needs a type, or else a file and no table");
    for (const tf_ini_entry *entry = section->entries; entry < section->entries + section->count; entry++)
        if (!entry->is_taken)
            return TF_REFUSE_LINE(entry->line, error, "the key %.*s is not taken with %.*s",
                                  TF_QUOTED(entry->key), TF_QUOTED(type ? type->value : file->key));
    return TF_OK;
}

static tf_status read_sections(tf_agama_reader *reader, const char *text, const tf_modifier *outer)
{
    tf_ini ini;
    tf_ini_section section;
    TF_TRY(tf_index_ini(text, &ini, reader->error));
    for (size_t k = 0; k < ini.count; k++) {
        TF_TRY(tf_read_section(&ini, k, &section, reader->error));
        if (section.line > 0)
            TF_TRY(read_potential(reader, &section, outer));
    }
    return TF_OK;
}

static tf_status read_file(tf_agama_reader *reader, tf_slice written, const tf_modifier *outer)
{
    if (reader->depth == MOST_DEPTH)
        return TF_REFUSE(reader->error, "files include each other more than %d deep, perhaps in a circle",
                         MOST_DEPTH);
    const char *including = reader->name, *name = NULL, *text = NULL;
    TF_TRY(tf_agama_open(reader, written, &name, &text));
    reader->name = name;
    reader->depth++;
    TF_TRY(tf_in_context(read_sections(reader, text, outer), reader->error, "%s", name));
    reader->name = including;
    reader->depth--;
    return TF_OK;
}

tf_status tf_read_agama(const tf_agama_source *source, const char *name, const tf_modifier *outer,
                        tf_field *field, tf_error *error)
{
    tf_agama_reader reader = {source, field, &field->parts, .name = "", .error = error};
    return read_file(&reader, (tf_slice){name, strlen(name)}, outer);
}
