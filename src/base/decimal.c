#include "src/base/decimal.h"

#include <endian.h>
#include <float.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXACT_DIGITS = 19, EXACT_POWERS = 28, KEPT_DIGITS = 780, MAX_EXPONENT = 100000000 };

static bool is_digit(const char *at, const char *end)
{
    return at < end && (unsigned)(*at - '0') < 10;
}

/* Wraps round if there are many. */
static const char *read_digits(const char *at, const char *end, uint64_t *integer)
{
    /* Eight at once: pairs, then fours, then all. */
    for (uint64_t eight = 0; end - at >= 8; at += 8) {
        memcpy(&eight, at, sizeof eight);
        eight = le64toh(eight) ^ 0x3030303030303030U;
        if (((eight + 0x0606060606060606U) | eight) & 0xf0f0f0f0f0f0f0f0U)
            break;
        eight = (eight * 10 + (eight >> 8)) & 0x00ff00ff00ff00ffU;
        eight = (eight * 100 + (eight >> 16)) & 0x0000ffff0000ffffU;
        *integer = *integer * 100000000 + ((eight * 10000 + (eight >> 32)) & 0xffffffffU);
    }
    for (; is_digit(at, end); at++)
        *integer = 10 * *integer + (uint64_t)(*at - '0');
    return at;
}

/* Returns `at` if there is none. Fortran drops the letter to make room for a third digit. */
static const char *read_exponent(const char *at, const char *end, bool has_fraction, long *exponent)
{
    const int letter = at < end ? *at | 0x20 : 0;
    const bool has_letter = letter == 'e' || letter == 'd' || letter == 'q';
    const char *sign = at + has_letter, *digits = sign + (sign < end && (*sign == '+' || *sign == '-')),
               *after = digits;
    long size = 0;
    for (; is_digit(after, end); after++)
        size = size < MAX_EXPONENT ? 10 * size + (*after - '0') : size;
    if (after == digits || !(has_letter || (has_fraction && after - digits == 3 && *digits != '0')))
        return at;
    *exponent = *sign == '-' ? -size : size;
    return after;
}

/* Much faster than strtod. The integer and the power of ten are exact in a long double, so their
 * product is rounded once. Rounding that again is right unless it lies just halfway between two doubles. */
static bool convert_quickly(uint64_t integer, long exponent, double *value)
{
    static const long double powers[EXACT_POWERS] = {
        1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
        1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    if ((LDBL_MANT_DIG != 64 && LDBL_MANT_DIG != 113) || labs(exponent) >= EXACT_POWERS)
        return false;
    const long double wide = exponent < 0 ? integer / powers[-exponent] : integer * powers[exponent];
    *value = (double)wide;
    const long double beyond = wide + (wide - *value);
    return wide == *value || (double)beyond != beyond;
}

/* No double needs more digits to be rounded correctly, if a last one stands for the rest. */
static double convert_slowly(const char *digits, const char *end, long exponent)
{
    char plain[KEPT_DIGITS + 32] = "0";
    size_t kept = 1;
    for (; digits < end; digits++)
        if (!is_digit(digits, end) || (kept == 1 && *digits == '0')) {
            continue;
        } else if (kept < KEPT_DIGITS) {
            plain[kept++] = *digits;
        } else {
            if (*digits != '0')
                plain[kept - 1] = '1';
            exponent++;
        }
    snprintf(plain + kept, sizeof plain - kept, "e%ld", exponent);
    return strtod(plain, NULL);
}

size_t tf_read_decimal(const char *text, size_t length, tf_decimal *decimal)
{
    const char *end = text + length, *first = text + (length > 0 && (*text == '-' || *text == '+'));
    uint64_t integer = 0;
    const char *mark = read_digits(first, end, &integer);
    const bool has_mark = mark < end && (*mark == '.' || (*mark == ',' && is_digit(mark + 1, end)));
    const char *last = has_mark ? read_digits(mark + 1, end, &integer) : mark;
    long digits = last - first - has_mark, exponent = 0;
    if (digits == 0)
        return 0;
    for (const char *at = first; digits > EXACT_DIGITS && (*at == '0' || at == mark); at++)
        digits -= at != mark;
    const char *after = read_exponent(last, end, has_mark, &exponent);
    exponent -= has_mark ? last - mark - 1 : 0;
    double size = 0;
    if (digits > EXACT_DIGITS || !convert_quickly(integer, exponent, &size))
        size = convert_slowly(first, last, exponent);
    *decimal = (tf_decimal){*text == '-' ? -size : size, (char)(has_mark ? *mark : 0)};
    return (size_t)(after - text);
}

bool tf_may_group_thousands(const char *text)
{
    static const char digits[] = "0123456789";
    const char *first = text + strspn(text, "+-"), *comma = first + strspn(first, digits);
    if (*first == '0' || comma == first || comma - first > 3 || *comma != ',' ||
        strspn(comma + 1, digits) != 3)
        return false;
    long exponent = 0;
    return read_exponent(comma + 4, comma + 4 + strnlen(comma + 4, 8), true, &exponent) == comma + 4;
}
