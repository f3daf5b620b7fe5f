/* Decimal numbers as people and their programs write them. */
#ifndef TF_BASE_DECIMAL_H
#define TF_BASE_DECIMAL_H

#include <stdbool.h>
#include <stddef.h>

typedef struct tf_decimal {
    double value; /* correctly rounded; infinite if it is too large */
    char mark;    /* '.', ',' or, without a fraction, 0 */
} tf_decimal;

/* Reads the longest number at the start of `length` characters, and returns how many it took: 0 if there is
 * none. The exponent may be Fortran's: 1.5d3, 1.5q3, or 1.5-103. */
size_t tf_read_decimal(const char *text, size_t length, tf_decimal *decimal);

/* Whether the text starts with a number such as 1,500: fifteen hundred, or one and a half. */
bool tf_may_group_thousands(const char *text);

#endif
