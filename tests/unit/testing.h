/* cmocka, and assertions for statuses and for floating point. */
#ifndef TF_TESTS_TESTING_H
#define TF_TESTS_TESTING_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "src/base/error.h"

/* Automake's status for a program that could not run. cmocka's own skip() would count as a pass. */
enum { SKIPPED = 77 };

/* cmocka leaves a failed test by longjmp, which the abort tells static analysis. */
#define require(condition, ...)                                                                              \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            fail_msg(__VA_ARGS__);                                                                           \
            abort();                                                                                         \
        }                                                                                                    \
    } while (0)

/* These two expect `call` to mention `&error`. */
#define assert_ok(call)                                                                                      \
    do {                                                                                                     \
        tf_error error = {""};                                                                               \
        require((call) == TF_OK, "%s", error.message);                                                       \
    } while (0)

#define assert_fails(call, status, words)                                                                    \
    do {                                                                                                     \
        tf_error error = {""};                                                                               \
        assert_int_equal(call, status);                                                                      \
        require(strstr(error.message, words), "'%s' is not in '%s'", words, error.message);                  \
    } while (0)

#define assert_at_most(value, limit)                                                                         \
    require((value) <= (limit), "%s = %.9g is above %.9g", #value, (double)(value), (double)(limit))
#define assert_near(value, expected, tolerance)                                                              \
    require(fabs((value) - (expected)) <= (tolerance), "%s = %.17g, not %.17g", #value, (double)(value),     \
            (double)(expected))

#endif
