/* Opening and closing HDF5 files, and wording their failures. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "src/io/hdf5/h5_internal.h"

/* File locks fail on some cluster file systems, and would stop a run whose user has a snapshot open. The
 * variable overrides any property, and also holds for the sources of virtual datasets. Those must be the
 * files that tf_h5_check_sources has seen, and are all open at once. */
void tf_h5_prepare_process(void)
{
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
    unsetenv("HDF5_VDS_PREFIX");
    const rlim_t usual = 1024, wanted = usual + TF_MAX_RANKS;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < wanted) {
        files.rlim_cur = files.rlim_max < wanted ? files.rlim_max : wanted;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/* Most builds of HDF5 are not thread-safe, and a program may have several runs. So a thread holds this for as
 * long as it has a file open. */
static struct {
    pthread_mutex_t lock;
    int open_files;
    H5E_auto2_t print; /* the process's own way to print errors, which is put back afterwards */
    void *print_data;
} library = {PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

/* HDF5's exit handler crashes after a failed close. */
static void enter_library(tf_h5 *file)
{
    pthread_mutex_lock(&library.lock);
    file->is_entered = true;
    if (library.open_files++ > 0)
        return;
    H5dont_atexit();
    H5Eget_auto2(H5E_DEFAULT, &library.print, &library.print_data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

static void leave_library(tf_h5 *file)
{
    file->id = H5I_INVALID_HID;
    if (!file->is_entered)
        return;
    file->is_entered = false;
    if (--library.open_files == 0)
        H5Eset_auto2(H5E_DEFAULT, library.print, library.print_data);
    pthread_mutex_unlock(&library.lock);
}

static bool is_writing(const tf_h5 *file)
{
    return file->temporary.text[0] != '\0';
}

void tf_h5_reject(tf_h5 *file, const char *format, ...)
{
    if (file->status != TF_OK)
        return;
    tf_error cause;
    va_list values;
    va_start(values, format);
    vsnprintf(cause.message, sizeof cause.message, format, values);
    va_end(values);
    tf_error_set(file->error, "%s: %s", file->path.text, cause.message);
    file->status = is_writing(file) ? TF_FAILED : TF_BAD_INPUT;
}

typedef struct failure {
    tf_error cause;
    int number; /* errno, if a system call failed */
} failure;

/* The innermost entry names the cause. A system call's failure is buried in a dump of its arguments. */
static herr_t describe_innermost(unsigned position, const H5E_error2_t *entry, void *context)
{
    failure *found = context;
    if (position > 0)
        return 0;
    const char *number = strstr(entry->desc, "errno = ");
    found->number = number ? (int)strtol(number + strlen("errno = "), NULL, 10) : 0;
    tf_error_set(&found->cause, "%s", found->number ? strerror(found->number) : entry->desc);
    return 0;
}

hid_t tf_h5_check(tf_h5 *file, hid_t result, const char *doing, const char *object)
{
    if (result < 0 && file->status == TF_OK) {
        failure found = {{"unknown HDF5 error"}};
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, describe_innermost, &found);
        tf_h5_reject(file, "cannot %s %s: %s", doing, object, found.cause.message);
        if (found.number != 0)
            file->status = TF_FAILED;
    }
    return result;
}

void tf_h5_release(tf_h5 *file, hid_t handle, const char *object)
{
    if (handle >= 0)
        tf_h5_check(file, H5Idec_ref(handle), is_writing(file) ? "write" : "read", object);
}

/* The enumeration that h5py stores a bool as. */
static hid_t boolean_type(tf_h5 *file)
{
    if (file->boolean == 0) {
        file->boolean = tf_h5_check(file, H5Tenum_create(H5T_NATIVE_INT8), "create", "a type");
        tf_h5_check(file, H5Tenum_insert(file->boolean, "FALSE", &(int8_t){0}), "create", "a type");
        tf_h5_check(file, H5Tenum_insert(file->boolean, "TRUE", &(int8_t){1}), "create", "a type");
    }
    return file->boolean;
}

hid_t tf_h5_native(tf_h5 *file, tf_type type)
{
    const hid_t native[] = {
        [TF_FLOAT64] = H5T_NATIVE_DOUBLE, [TF_FLOAT32] = H5T_NATIVE_FLOAT, [TF_INT64] = H5T_NATIVE_INT64,
        [TF_UINT64] = H5T_NATIVE_UINT64,  [TF_INT32] = H5T_NATIVE_INT32,   [TF_UINT32] = H5T_NATIVE_UINT32,
        [TF_UINT8] = H5T_NATIVE_UINT8,    [TF_INT8] = H5T_NATIVE_INT8,     [TF_INT16] = H5T_NATIVE_INT16,
        [TF_UINT16] = H5T_NATIVE_UINT16};
    return type == TF_BOOL ? boolean_type(file) : native[type];
}

hid_t tf_h5_space(const tf_array *array, bool with_gaps)
{
    const hsize_t used[2] = {array->rows, tf_row_values(array)}, whole[2] = {array->rows, array->stride};
    if (!with_gaps || array->stride == 0)
        return array->rows == 0 && array->columns == 0
                   ? H5Screate(H5S_SCALAR)
                   : H5Screate_simple(array->columns > 0 ? 2 : 1, used, NULL);
    const hid_t space = H5Screate_simple(2, whole, NULL);
    if (H5Sselect_hyperslab(space, H5S_SELECT_SET, (const hsize_t[2]){0, 0}, NULL, (const hsize_t[2]){1, 1},
                            used) >= 0)
        return space;
    H5Sclose(space);
    return H5I_INVALID_HID;
}

static hid_t access_properties(tf_h5 *file)
{
    const hid_t properties = tf_h5_check(file, H5Pcreate(H5P_FILE_ACCESS), "open", "the file");
    if (file->has_checksums) /* the 1.10 format is the first whose every index has a checksum */
        tf_h5_check(file, H5Pset_libver_bounds(properties, H5F_LIBVER_V110, H5F_LIBVER_V110), "open",
                    "the file");
    return properties;
}

bool tf_is_hdf5(const char *path)
{
    /* The signature may follow a user block of 512, 1024, ... bytes. */
    FILE *file = fopen(path, "rb");
    char signature[8];
    bool found = false;
    for (long at = 0;
         file && !found && fseek(file, at, SEEK_SET) == 0 && fread(signature, sizeof signature, 1, file) == 1;
         at = at ? 2 * at : 512)
        found = memcmp(signature, "\211HDF\r\n\032\n", sizeof signature) == 0;
    if (file)
        fclose(file);
    return found;
}

void tf_h5_open(tf_h5 *file, const char *path, tf_error *error)
{
    *file = (tf_h5){.id = H5I_INVALID_HID, .error = error};
    enter_library(file);
    file->status = tf_path_format(&file->path, error, "%s", path);
    const hid_t access = access_properties(file);
    if (file->status == TF_OK)
        file->id = tf_h5_check(file, H5Fopen(path, H5F_ACC_RDONLY, access), "open", "the file");
    tf_h5_release(file, access, "the file");
}

void tf_h5_create(tf_h5 *file, const char *path, bool with_checksums, tf_error *error)
{
    *file = (tf_h5){.id = H5I_INVALID_HID, .has_checksums = with_checksums, .error = error};
    enter_library(file);
    file->status = tf_path_format(&file->path, error, "%s", path);
    if (file->status == TF_OK)
        file->status = tf_path_format(&file->temporary, error, "%s" TF_TEMPORARY_SUFFIX, path);
    const hid_t access = access_properties(file);
    if (file->status == TF_OK)
        file->id = tf_h5_check(file, H5Fcreate(file->temporary.text, H5F_ACC_TRUNC, H5P_DEFAULT, access),
                               "create", "the file");
    tf_h5_release(file, access, "the file");
}

tf_status tf_h5_close(tf_h5 *file)
{
    if (file->boolean > 0)
        tf_h5_release(file, file->boolean, "a type");
    file->boolean = 0;
    if (file->id >= 0)
        tf_h5_check(file, H5Fclose(file->id), "close", "the file");
    leave_library(file);
    return is_writing(file) ? tf_publish(file->status, file->temporary.text, file->path.text, file->error)
                            : file->status;
}

void tf_h5_abandon(tf_h5 *file)
{
    if (file->boolean > 0)
        H5Tclose(file->boolean);
    file->boolean = 0;
    if (file->id >= 0)
        H5Fclose(file->id);
    leave_library(file);
}
