#include "src/cli/reference.h"

static const tf_topic common[] = {
    {NULL,
     "Besides these: model (nbody, the default, or vegetation), units (nbody, the default; galactic; "
     "cosmological; or a "
     "map of length, mass and velocity), and the list of stages. Any stage may have a name, by which --set "
     "finds it. A quantity without a unit is in the run's units. A stage with an 'every' acts at the start, "
     "at each multiple of that from the start, and at the end. A table over time may be a file of rows, in "
     "the run's units."},
    {"time",
     "The run's clock. In a cosmological run a time is a scale factor, or a redshift such as z=3, and the "
     "step and any 'every' are spans in ln a. For the vegetation model the defaults are a step of 0.002, and "
     "an end 400 years after "
     "the start.",
     tf_time_options},
    {"checkpoint", "Saved states, from which the same command resumes the run.", tf_checkpoint_options},
};

bool tf_topic_at(size_t index, tf_topic *topic)
{
    if (index < TF_COUNT(common)) {
        *topic = common[index];
        if (!topic->name) /* the default model has the options of all others */
            topic->options = tf_models[0]->options;
        return true;
    }
    size_t reached = TF_COUNT(common);
    for (const tf_model *const *model = tf_models; *model; model++)
        for (const tf_stage_kind *const *kind = (*model)->stages; *kind; kind++)
            if (reached++ == index) {
                *topic = (tf_topic){(*kind)->name, (*kind)->help, (*kind)->options, *model};
                return true;
            }
    return false;
}

void tf_explain_option(const tf_option *table, const tf_option *option, tf_text *text)
{
    if (option->is_required)
        tf_text_add(text, "%s Required.", option->help);
    else
        tf_text_add(text, "%s Default: %s.", option->help,
                    option->default_text ? option->default_text : option->if_unset);
    if (option->cosmological_default)
        tf_text_add(text, " In a cosmological run: %s.", option->cosmological_default);
    if (option->only_with) {
        tf_text_add(text, " Only with %s: ", option->only_with);
        tf_list_choices(tf_find_option(table, option->only_with), option->only_for, " or ", text);
        tf_text_add(text, ".");
    } else if (option->excluded_by || option->needs) {
        tf_text_add(text, " %s with %s%s%s.", option->needs ? "Only" : "Not",
                    option->needs ? option->needs : option->excluded_by,
                    option->also_excluded_by ? " or " : "",
                    option->also_excluded_by ? option->also_excluded_by : "");
    }
    if (option->may_change)
        tf_text_add(text, " May change on resume.");
}
