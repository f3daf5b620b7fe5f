/* Options, each stated once, in a table row. Parsing, checks, help and the resolved pipeline come from it. */
#ifndef TF_PIPELINE_OPTIONS_H
#define TF_PIPELINE_OPTIONS_H

#include <stdint.h>

#include "src/base/schedule.h"
#include "src/base/time_table.h"
#include "src/base/units.h"
#include "src/io/yaml/document.h"

typedef enum tf_option_type {
    TF_OPTION_INTEGER,
    TF_OPTION_REAL,
    TF_OPTION_INTERVAL, /* a time between outputs, on which the steps must land */
    TF_OPTION_TIMES,    /* of outputs, likewise */
    TF_OPTION_MOMENT,
    TF_OPTION_CADENCE,
    TF_OPTION_VECTOR,
    TF_OPTION_LIST,
    TF_OPTION_TIME_TABLE, /* a constant, a list of rows that each start with a time, or a file of those */
    TF_OPTION_BY_TYPE,
    TF_OPTION_CHOICE,  /* the index of one of the choices */
    TF_OPTION_CHOICES, /* a bit for each one listed */
    TF_OPTION_WORDS,   /* a list, or one text */
    TF_OPTION_TEXT,
    TF_OPTION_INPUT, /* a path, made absolute from the pipeline file's directory */
    TF_OPTION_IDS,   /* a list of whole numbers, or a file of those */
    TF_OPTION_MAP,   /* of options of its own */
} tf_option_type;

/* One value for all, or a map from small integers to values. */
enum { TF_TYPE_SLOTS = 6 };
typedef struct tf_by_type {
    double value[TF_TYPE_SLOTS];
    unsigned given; /* a bit for each slot */
} tf_by_type;

/* A time, or "start" or "end". The plan turns those into the times that they were when the run began. One
 * that is unset is the start. */
typedef enum tf_anchor { TF_AT_TIME, TF_AT_START, TF_AT_END } tf_anchor;
typedef struct tf_moment {
    tf_anchor anchor;
    double time;
} tf_moment;

enum { TF_MAX_LIST = 16 };
typedef struct tf_list {
    size_t count;
    double values[TF_MAX_LIST];
} tf_list;

typedef struct tf_ids {
    size_t count;
    const int64_t *values;
    const char *path; /* of a file that holds them instead, or NULL */
} tf_ids;

/* "30 min" or "500 steps": one of the two is 0. */
typedef struct tf_cadence {
    double seconds;
    int64_t steps;
} tf_cadence;

/* A table of these ends with a row of zeros. */
typedef struct tf_option {
    const char *name;
    size_t offset;
    tf_option_type type;
    tf_dimension dimension;
    const char
        *default_text; /* the default, in YAML; NULL: the option may stay unset, and then reads as zero */
    const char *cosmological_default; /* takes its place in cosmological units, unless it is NULL */
    const char *if_unset;             /* what that means, for the help */
    const char *(*default_for)(const void *values); /* a default that depends on earlier rows, or NULL */
    size_t width;                                   /* of a track: 1, or 3 for a vector */
    double min, max;                                /* both 0: any finite value */
    bool is_positive;
    bool is_required;
    bool may_name;              /* a table may be a stage's name instead */
    bool may_change;            /* when a run is resumed */
    bool displaces_rival;       /* from the command line, it wins over an excluded_by in the file */
    unsigned only_for;          /* a bit for each choice of only_with */
    const char *const *choices; /* ends with NULL */
    const char *word_for_max;   /* that an integer may be given as */
    const char *excluded_by, *also_excluded_by; /* options that replace this one */
    const char *needs;                          /* an option without which this one has no meaning */
    const char *only_with;                      /* an earlier choice, which must be one of only_for */
    const struct tf_option *members;            /* of a map */
    const char *help;
} tf_option;

extern const char *const tf_booleans[];

/* The start of a row. It does not compile unless the member has the type that the option stores. */
#define TF_OPTION_(owner, member, stored, kind)                                                              \
    .name = #member, .type = (kind),                                                                         \
    .offset = _Generic(((owner *)0)->member, stored                                                          \
                       : offsetof(owner, member))
#define TF_INTEGER(owner, member) TF_OPTION_(owner, member, int64_t, TF_OPTION_INTEGER)
#define TF_REAL(owner, member, of) TF_OPTION_(owner, member, double, TF_OPTION_REAL), .dimension = (of)
/* Two rows, for the member `when`. */
#define TF_SCHEDULE(owner, changes, what, otherwise)                                                         \
    {.name = "every",                                                                                        \
     .type = TF_OPTION_INTERVAL,                                                                             \
     .offset = offsetof(owner, when.every),                                                                  \
     .dimension = TF_TIME,                                                                                   \
     .is_positive = true,                                                                                    \
     .may_change = (changes),                                                                                \
     .if_unset = otherwise ", unless 'at' is given",                                                         \
     .help = "The time between " what "."},                                                                  \
    {                                                                                                        \
        .name = "at", .type = TF_OPTION_TIMES, .offset = offsetof(owner, when.at), .dimension = TF_TIME,     \
        .may_change = (changes), .if_unset = "none",                                                         \
        .help = "Times of " what ", besides any that 'every' calls for."                                     \
    }
#define TF_AT_BOTH_ENDS "the first and the last moment only"
#define TF_ID_LIST(owner, member) TF_OPTION_(owner, member, tf_ids, TF_OPTION_IDS)
#define TF_MAP_OF(owner, member, stored, table)                                                              \
    TF_OPTION_(owner, member, stored, TF_OPTION_MAP), .members = (table)
#define TF_VECTOR(owner, member, of) TF_OPTION_(owner, member, double *, TF_OPTION_VECTOR), .dimension = (of)
#define TF_BY_TYPE(owner, member, of)                                                                        \
    TF_OPTION_(owner, member, tf_by_type, TF_OPTION_BY_TYPE), .dimension = (of)
#define TF_CHOICE(owner, member, names) TF_OPTION_(owner, member, int, TF_OPTION_CHOICE), .choices = (names)
#define TF_CHOICES(owner, member, names)                                                                     \
    TF_OPTION_(owner, member, unsigned, TF_OPTION_CHOICES), .choices = (names)
#define TF_FLAG(owner, member) TF_CHOICE(owner, member, tf_booleans)
#define TF_LIST_OF(owner, member, of) TF_OPTION_(owner, member, tf_list, TF_OPTION_LIST), .dimension = (of)
#define TF_TIME_TABLE(owner, member, of, values)                                                             \
    TF_OPTION_(owner, member, tf_time_table, TF_OPTION_TIME_TABLE), .dimension = (of), .width = (values)
#define TF_MOMENT(owner, member) TF_OPTION_(owner, member, tf_moment, TF_OPTION_MOMENT), .dimension = TF_TIME
#define TF_CADENCE(owner, member) TF_OPTION_(owner, member, tf_cadence, TF_OPTION_CADENCE)
#define TF_WORDS(owner, member) TF_OPTION_(owner, member, const char *, TF_OPTION_WORDS)
#define TF_TEXT(owner, member) TF_OPTION_(owner, member, const char *, TF_OPTION_TEXT)
#define TF_INPUT(owner, member) TF_OPTION_(owner, member, const char *, TF_OPTION_INPUT)

/* A table, the struct that it describes, and what the user wrote for it. */
typedef struct tf_section {
    const char *name; /* as in messages and --set; NULL at the top level */
    const tf_option *options;
    void *values;
    const tf_node *node; /* NULL if nothing was written */
    tf_location location;
} tf_section;

typedef struct tf_option_context {
    tf_document *document;
    const tf_units *units;
    const char *pipeline_path;
} tf_option_context;

TF_STATUS tf_parse_value(const tf_option *option, const tf_node *node, const tf_option_context *context,
                         void *value, tf_error *error);

/* Refuses what a decimal comma leaves in a map: the 5 of {a: 0,5}. */
TF_STATUS tf_check_stray_digits(const tf_node *entry, tf_error *error);

/* Fills the section's struct. `other_keys`, which ends with NULL, lists keys that the caller reads itself. */
TF_STATUS tf_parse_section(const tf_section *section, const char *const *other_keys,
                           const tf_option_context *context, tf_error *error);

/* What the user wrote for an option, or NULL. */
const tf_node *tf_given(const tf_section *section, const char *name);

/* The section of a map among the options. Its messages go by the name of the whole. */
tf_section tf_members_of(const tf_section *section, const char *name);

/* Where to point a message about an option. */
tf_location tf_location_of(const tf_section *section, const char *name);

/* Puts an option's location and name before the message of a failure. */
TF_STATUS tf_blame(tf_status status, const tf_section *section, const char *name, tf_error *error);

/* NULL if the table has none of that name. */
const tf_option *tf_find_option(const tf_option *table, const char *name);

/* Whether the option has a value: given or by default, and not ruled out by another. */
bool tf_applies(const tf_section *section, const tf_option *option);

/* Takes the next word off an option's list of words. Returns false after the last. */
bool tf_next_word(const char **words, tf_word *word);

/* Reads a list that is one side of a square, or the two of a rectangle. Its range must exclude 0. */
TF_STATUS tf_read_sides(const tf_section *section, const char *name, const tf_list *list, size_t *across,
                        size_t *up, tf_error *error);

/* For the help: "length, at least 0", "plummer or spline". */
void tf_describe_option(const tf_option *option, tf_text *text);

/* "a, b or c", of the choices that have a bit in `chosen`. */
void tf_list_choices(const tf_option *option, unsigned chosen, const char *conjunction, tf_text *text);

#endif
