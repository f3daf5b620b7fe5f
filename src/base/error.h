/* Failure as a value: a status that must be used, and a message that gains context on its way up. */
#ifndef TF_BASE_ERROR_H
#define TF_BASE_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

#define TF_MUST_USE __attribute__((warn_unused_result))
#define TF_PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))
#define TF_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The values are the program's exit statuses. */
typedef enum tf_status { TF_OK = 0, TF_FAILED = 1, TF_BAD_INPUT = 2, TF_STOPPED = 75 } tf_status;
#define TF_STATUS TF_MUST_USE tf_status

typedef struct tf_error {
    char message[4096];
} tf_error;

#define TF_TRY(call)                                                                                         \
    do {                                                                                                     \
        const tf_status tried_ = (call);                                                                     \
        if (tried_ != TF_OK)                                                                                 \
            return tried_;                                                                                   \
    } while (0)

void tf_error_set(tf_error *error, const char *format, ...) TF_PRINTF(2, 3);

/* Sets the message and appends what errno says. */
void tf_error_set_errno(tf_error *error, const char *format, ...) TF_PRINTF(2, 3);

/* Puts "CONTEXT: " before the message, unless the status is TF_OK. Returns the status. */
TF_STATUS tf_in_context(tf_status status, tf_error *error, const char *format, ...) TF_PRINTF(3, 4);

/* Macros, so that static analysis sees which status each yields. */
#define TF_FAIL(error, ...) (tf_error_set(error, __VA_ARGS__), TF_FAILED)
#define TF_FAIL_ERRNO(error, ...) (tf_error_set_errno(error, __VA_ARGS__), TF_FAILED)
#define TF_REFUSE(error, ...) (tf_error_set(error, __VA_ARGS__), TF_BAD_INPUT)
#define TF_REFUSE_ERRNO(error, ...) (tf_error_set_errno(error, __VA_ARGS__), TF_BAD_INPUT)
#define TF_OUT_OF_MEMORY(error) TF_FAIL(error, "out of memory")

#ifdef __cplusplus
}
#endif
#endif
