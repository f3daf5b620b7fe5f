/* What the readers have to tell their user. Names come from the file, so they are made printable. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "src/io/snapshots/formats.h"

void tf_warn(tf_remarks *remarks, const char *format, ...)
{
    char warning[sizeof *remarks->warnings];
    va_list values;
    va_start(values, format);
    vsnprintf(warning, sizeof warning, format, values);
    va_end(values);
    for (int k = 0; k < remarks->warning_count; k++)
        if (strcmp(remarks->warnings[k], warning) == 0)
            return;
    if (remarks->warning_count < TF_MAX_WARNINGS)
        memcpy(remarks->warnings[remarks->warning_count++], warning, sizeof warning);
}

void tf_leave_out(tf_remarks *remarks, const char *format, ...)
{
    tf_word name;
    va_list values;
    va_start(values, format);
    vsnprintf(name.text, sizeof name.text, format, values);
    va_end(values);
    for (char *letter = name.text; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            *letter = '?';
    for (int k = 0; k < remarks->left_out_count; k++)
        if (strcmp(remarks->left_out[k].text, name.text) == 0)
            return;
    if (remarks->left_out_count < TF_MAX_LEFT_OUT)
        remarks->left_out[remarks->left_out_count++] = name;
    else
        remarks->leaves_out_more = true;
}

void tf_list_left_out(const tf_remarks *remarks, tf_text *list)
{
    for (int k = 0; k < remarks->left_out_count; k++)
        tf_text_add(list, "%s%s", k > 0 ? ", " : "", remarks->left_out[k].text);
    if (remarks->leaves_out_more)
        tf_text_add(list, " and more");
}
