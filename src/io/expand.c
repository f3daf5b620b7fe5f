/* wordexp would also split at spaces, match patterns and drop quotation marks, which a name may hold. */
#include "src/io/expand.h"

#include <ctype.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static tf_status append(tf_path *path, const char *text, size_t length, tf_error *error)
{
    const tf_path before = *path;
    return tf_path_format(path, error, "%s%.*s", before.text, (int)length, text);
}

/* Starts the path with the home directory that `*typed` names, if it names one, and moves on past that. */
static tf_status take_home(tf_path *path, const char **typed, tf_error *error)
{
    *path->text = '\0';
    if (**typed != '~')
        return TF_OK;
    const size_t length = strcspn(*typed, "/");
    tf_path user;
    TF_TRY(tf_path_format(&user, error, "%.*s", (int)length - 1, *typed + 1));
    const struct passwd *account = *user.text ? getpwnam(user.text) : getpwuid(getuid());
    const char *home = !*user.text && getenv("HOME") ? getenv("HOME") : account ? account->pw_dir : NULL;
    if (!home) /* as in a shell, it is then a name like any other */
        return *user.text ? TF_OK : TF_REFUSE(error, "~ stands for nothing, since HOME is not set");
    *typed += length;
    return append(path, home, strlen(home), error);
}

tf_status tf_expand_home(tf_path *path, const char *typed, tf_error *error)
{
    if (tf_exists(typed))
        return tf_path_format(path, error, "%s", typed);
    TF_TRY(take_home(path, &typed, error));
    return append(path, typed, strlen(typed), error);
}

/* The length of the variable's name at `at`, with its dollar sign and any braces, or 0. */
static size_t find_variable(const char *typed, const char *at, tf_path *name)
{
    if (*at != '$')
        return 0;
    const bool has_braces = at[1] == '{';
    const char *start = at + 1 + has_braces, *end = start;
    while (isalpha((unsigned char)*end) || *end == '_' || (end > start && isdigit((unsigned char)*end)))
        end++;
    const bool is_meant =
        has_braces ? *end == '}' : at == typed || at[-1] == '/' || isupper((unsigned char)*start);
    snprintf(name->text, sizeof name->text, "%.*s", (int)(end - start), start);
    return end > start && is_meant ? (size_t)(end - at) + has_braces : 0;
}

tf_status tf_expand_path(tf_path *path, const char *typed, tf_error *error)
{
    if (tf_exists(typed))
        return tf_path_format(path, error, "%s", typed);
    const char *at = typed;
    TF_TRY(take_home(path, &at, error));
    while (*at) {
        tf_path name;
        const size_t length = find_variable(typed, at, &name);
        const char *value = length > 0 ? getenv(name.text) : NULL;
        if (length > 0 && !(value && *value))
            return TF_REFUSE(error, "%s names the environment variable %s, which is not set", typed,
                             name.text);
        TF_TRY(value ? append(path, value, strlen(value), error) : append(path, at, 1, error));
        at += value ? length : 1;
    }
    return TF_OK;
}
