/* The man page, from the tables of commands, flags and options. */
#include "config.h"
#include "src/cli/reference.h"

/* Adds a line, escaped for roff. */
static void add_line(tf_text *text, const char *line)
{
    tf_text_add(text, "\\&");
    for (; line && *line; line++)
        tf_text_add(text, "%s", *line == '\\' ? "\\e" : *line == '-' ? "\\-" : (char[]){*line, '\0'});
    tf_text_add(text, "\n");
}

static void add_made_line(tf_text *text, tf_text *line)
{
    text->failed = text->failed || line->failed;
    add_line(text, line->data);
    tf_text_free(line);
    *line = (tf_text){0};
}

static void add_commands(tf_text *text)
{
    tf_text line = {0};
    for (const tf_command *const *command = tf_commands; *command; command++) {
        tf_text_add(text, ".SS \"treefall %s %s\"\n", (*command)->name, (*command)->operand);
        add_line(text, (*command)->help);
        for (const tf_flag *flag = tf_next_flag(*command, NULL); flag; flag = tf_next_flag(*command, flag)) {
            tf_text_add(text, ".TP\n.B\n");
            tf_text_add(&line, "--%s%s%s", flag->name, flag->value ? " " : "",
                        flag->value ? flag->value : "");
            add_made_line(text, &line);
            add_line(text, flag->help);
        }
    }
}

/* `map` is the option whose members these are, or NULL. */
static void add_table(tf_text *text, const tf_option *options, const char *map)
{
    tf_text line = {0};
    for (const tf_option *option = options; option && option->name; option++) {
        tf_text_add(text, ".TP\n\\fB%s%s%s\\fR: \\c\n", map ? map : "", map ? "." : "", option->name);
        tf_describe_option(option, &line);
        add_made_line(text, &line);
        tf_explain_option(options, option, &line);
        add_made_line(text, &line);
        add_table(text, option->members, option->name);
    }
}

static void add_options(tf_text *text)
{
    tf_topic topic;
    for (size_t k = 0; tf_topic_at(k, &topic); k++) {
        tf_text_add(text, ".SS \"%s%s%s\"\n", topic.name ? topic.name : "The top level",
                    topic.model ? ", a stage of " : "", topic.model ? topic.model->name : "");
        add_line(text, topic.help);
        add_table(text, topic.options, NULL);
    }
}

void tf_write_man_page(tf_text *text)
{
    tf_text_add(text, ".TH TREEFALL 1 \"\" \"" PACKAGE_STRING "\"\n.nh\n.ad l\n"
                      ".SH NAME\ntreefall \\- gravitational N-body simulations that resume bit for bit\n"
                      ".SH SYNOPSIS\n.B treefall\n.I COMMAND\n[\\fIOPERAND\\fR] [\\fIFLAGS\\fR]\n"
                      ".SH DESCRIPTION\nA run is a YAML file, the pipeline, with a list of stages. It may be "
                      "stopped or killed at any moment, and the same command continues it.\n.SH COMMANDS\n");
    add_commands(text);
    tf_text_add(text, ".SH PIPELINES\n");
    add_options(text);
    tf_text_add(text, ".SH \"EXIT STATUS\"\n.TP\n0\nThe run reached its end, now or earlier.\n"
                      ".TP\n75\nIt stopped early with a good checkpoint.\n"
                      ".TP\n2\nThe command line, the pipeline or an input is wrong. Nothing was written.\n"
                      ".TP\n1\nThe run failed. Earlier checkpoints and snapshots are intact.\n"
                      ".SH ENVIRONMENT\n.TP\nOMP_NUM_THREADS\nThe default of \\-\\-threads.\n"
                      ".TP\nTREEFALL_SIMD\navx512, avx2 or portable, in place of the CPU's best.\n"
                      ".TP\nTREEFALL_TENSOR_CORES\nno makes a GPU sum in plain float32.\n"
                      ".TP\nTREEFALL_FEW_BODIES\nUp to how many bodies need no tree.\n"
                      ".TP\nTREEFALL_CUDA_AWARE\n1 or 0: whether MPI is given device memory.\n"
                      ".TP\nSLURM_JOB_END_TIME\nThe run stops before then, with a checkpoint.\n"
                      ".SH \"SEE ALSO\"\n"
                      "The manual is in share/doc/treefall, and examples are in share/treefall/pipelines.\n");
}
