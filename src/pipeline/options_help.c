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
    const char *quantity = tf_dimension_name(option->dimension);
    tf_text_add(text, "%s", option->type == TF_OPTION_CHOICES ? "any of " : "");
    if (option->choices)
        tf_list_choices(option, ~0U, option->type == TF_OPTION_CHOICES ? " and " : " or ", text);
    else if (option->type == TF_OPTION_LIST)
        tf_text_add(text, "list of %ss", quantity);
    else if (option->type == TF_OPTION_TIME_TABLE)
        tf_text_add(text,
                    option->width > 1 ? "%s as [x, y, z] or [[time, x, y, z], ...]"
                                      : "%s or [[time, value], ...]",
                    quantity);
    else if (option->type == TF_OPTION_TEXT || option->type == TF_OPTION_INPUT)
        tf_text_add(text, "path");
    else if (option->type == TF_OPTION_MOMENT)
        tf_text_add(text, "time, start or end");
    else if (option->type == TF_OPTION_WORDS)
        tf_text_add(text, "list of names");
    else if (option->type == TF_OPTION_CADENCE)
        tf_text_add(text, "wall time, or N steps");
    else if (option->type == TF_OPTION_VECTOR)
        tf_text_add(text, "%s as [x, y, z]", quantity);
    else if (option->type == TF_OPTION_BY_TYPE)
        tf_text_add(text, "%s or {type: %s, ...}", quantity, quantity);
    else
        tf_text_add(text, "%s", option->type == TF_OPTION_INTEGER ? "integer" : quantity);

    if (option->is_positive)
        tf_text_add(text, ", above 0");
    if (option->is_positive && option->min < option->max && isfinite(option->max))
        tf_text_add(text, " and at most %s", tf_number(option->max).text);
    else if (option->min < option->max && isinf(option->max))
        tf_text_add(text, ", at least %s", tf_number(option->min).text);
    else if (option->min < option->max)
        tf_text_add(text, ", from %s to %s", tf_number(option->min).text, tf_number(option->max).text);
}
