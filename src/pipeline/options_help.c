/* What an option takes, in words. */
#include <math.h>

#include "src/pipeline/options.h"

void tf_list_choices(const tf_option *option, unsigned chosen, const char *conjunction, tf_text *text)
{
    int left = 0, listed = 0;
    for (int index = 0; option->choices[index]; index++)
        left += (int)(chosen >> index & 1);
    for (int index = 0; option->choices[index]; index++)
        if (chosen >> index & 1) {
            const bool is_last = --left == 0;
            tf_text_add(text, "%s%s",
                        listed++ == 0 ? ""
                        : is_last     ? conjunction
                                      : ", ",
                        option->choices[index]);
        }
}

void tf_describe_option(const tf_option *option, tf_text *text)
{
    /* Each %s stands for the dimension. */
    static const char *const forms[] = {[TF_OPTION_INTEGER] = "integer",
                                        [TF_OPTION_REAL] = "%s",
                                        [TF_OPTION_INTERVAL] = "%s",
                                        [TF_OPTION_TIMES] = "list of times",
                                        [TF_OPTION_MOMENT] = "time, start or end",
                                        [TF_OPTION_CADENCE] = "wall time, or N steps",
                                        [TF_OPTION_VECTOR] = "%s as [x, y, z]",
                                        [TF_OPTION_LIST] = "list of %ss",
                                        [TF_OPTION_TIME_TABLE] =
                                            "%s or [[time, value], ...] or a file of those",
                                        [TF_OPTION_BY_TYPE] = "%s or {type: %s, ...}",
                                        [TF_OPTION_CHOICE] = "",
                                        [TF_OPTION_CHOICES] = "any of ",
                                        [TF_OPTION_WORDS] = "list of names",
                                        [TF_OPTION_TEXT] = "text",
                                        [TF_OPTION_INPUT] = "path",
                                        [TF_OPTION_IDS] = "list of IDs or a file of those",
                                        [TF_OPTION_MAP] = "map of the keys below"};
    const char *quantity = tf_dimension_name(option->dimension);
    const char *form = option->width > 1 ? "%s as [x, y, z] or [[time, x, y, z], ...] or a file of those"
                                         : forms[option->type];
    tf_text_add(text, form, quantity, quantity);
    if (option->may_name)
        tf_text_add(text, " or a name");
    if (option->choices)
        tf_list_choices(option, ~0U, option->type == TF_OPTION_CHOICES ? " and " : " or ", text);
    if (option->is_positive)
        tf_text_add(text, ", above 0");
    if (option->is_positive && option->min < option->max && isfinite(option->max))
        tf_text_add(text, " and at most %s", tf_number(option->max).text);
    else if (option->min < option->max && isinf(option->max))
        tf_text_add(text, ", at least %s", tf_number(option->min).text);
    else if (option->min < option->max)
        tf_text_add(text, ", from %s to %s", tf_number(option->min).text, tf_number(option->max).text);
    if (option->word_for_max)
        tf_text_add(text, ", or %s", option->word_for_max);
}
