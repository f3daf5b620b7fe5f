/* The completion for bash: the tables as shell variables, and one fixed function. */
#include <string.h>

#include "src/cli/reference.h"

/* bash splits words at '=', so KEY=VALUE arrives as three. With no answer, it offers file names. */
static const char function[] =
    "  local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} at=$((COMP_CWORD - 1)) offers=''\n"
    "  if [[ $word == = ]]; then word=''; elif [[ ${COMP_WORDS[at]} == = ]]; then ((at--)); fi\n"
    "  local before=${COMP_WORDS[at]:-none}\n"
    "  if ((COMP_CWORD == 1)); then offers=\"${!flags[*]} --help --version\"\n"
    "  elif [[ $before == --set || $before == --sweep ]]; then offers=$keys; compopt -o nospace 2>/dev/null\n"
    "  elif [[ $word == -* ]]; then offers=\"${flags[${command:-none}]:-} --help\"\n"
    "  else offers=${values[$before]:-}\n"
    "  fi\n"
    "  mapfile -t COMPREPLY < <(compgen -W \"$offers\" -- \"$word\")\n"
    "}\n"
    "complete -o default -F _treefall treefall\n";

/* Offers each word of a placeholder such as auto|cuda|cpu. */
static void add_alternatives(tf_text *text, const char *prefix, const char *name, const char *placeholder)
{
    if (!placeholder || !strchr(placeholder, '|') || strcmp(placeholder, "FILE|DIR") == 0)
        return;
    tf_text_add(text, "  values[%s%s]='", prefix, name);
    for (; *placeholder; placeholder++)
        tf_text_add(text, "%c", *placeholder == '|' ? ' ' : *placeholder);
    tf_text_add(text, "'\n");
}

static void add_topic(tf_text *text, const tf_topic *topic)
{
    const char *name = topic->name ? topic->name : "", *dot = topic->name ? "." : "";
    tf_text_add(text, "  values[stages]+=' %s' keys+='", name);
    for (const tf_option *option = topic->options; option && option->name; option++) {
        tf_text_add(text, " %s%s%s=", name, dot, option->name);
        for (const tf_option *member = option->members; member && member->name; member++)
            tf_text_add(text, " %s%s%s.%s=", name, dot, option->name, member->name);
    }
    tf_text_add(text, "'\n");
    for (const tf_option *option = topic->options; option && option->name; option++) {
        if (!option->choices)
            continue;
        tf_text_add(text, "  values['%s%s%s']+='", name, dot, option->name);
        for (const char *const *choice = option->choices; *choice; choice++)
            tf_text_add(text, " %s", *choice);
        tf_text_add(text, "'\n");
    }
}

void tf_write_completion(tf_text *text)
{
    tf_text_add(text, "# shellcheck shell=bash\n_treefall() {\n  local -A flags values\n  local keys='model= "
                      "units='\n  values[units]='nbody galactic'\n");
    for (const tf_command *const *command = tf_commands; *command; command++) {
        tf_text_add(text, "  flags[%s]='", (*command)->name);
        for (const tf_flag *flag = tf_next_flag(*command, NULL); flag; flag = tf_next_flag(*command, flag))
            tf_text_add(text, " --%s", flag->name);
        tf_text_add(text, "'\n");
        add_alternatives(text, "", (*command)->name, (*command)->operand);
        for (const tf_flag *flag = tf_next_flag(*command, NULL); flag; flag = tf_next_flag(*command, flag))
            add_alternatives(text, "--", flag->name, flag->value);
    }
    tf_topic topic;
    for (size_t k = 0; tf_topic_at(k, &topic); k++)
        add_topic(text, &topic);
    tf_text_add(text, "%s", function);
}
