AC_PREREQ([2.69])
AC_INIT([treefall], [1.1.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O3 -g}"
AC_PROG_CC
: "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB

AC_OPENMP
AS_IF([test "$ac_cv_prog_c_openmp" = unsupported],
  [AC_MSG_ERROR([$CC has no OpenMP. For clang install libomp-dev (Debian, Ubuntu) or llvm-openmp (conda).])])
AC_SEARCH_LIBS([sqrt], [m])

TF_CHECK_HDF5
TF_CHECK_LIBRARY([YAML], [yaml-0.1], [yaml.h], [yaml], [yaml_parser_initialize], [],
  [AC_MSG_ERROR([libyaml was not found. Install libyaml-dev (Debian, Ubuntu), libyaml-devel (Fedora, RHEL) or yaml (conda).])])
TF_CHECK_LIBRARY([PNG], [libpng], [png.h], [png], [png_image_write_to_memory], [],
  [AC_MSG_ERROR([libpng 1.6.22 or later was not found. Install libpng-dev (Debian, Ubuntu), libpng-devel (Fedora, RHEL) or libpng (conda).])])
TF_CHECK_LIBRARY([ZLIB], [zlib], [zlib.h], [z], [compress2], [],
  [AC_MSG_ERROR([zlib was not found. Install zlib1g-dev (Debian, Ubuntu), zlib-devel (Fedora, RHEL) or zlib (conda).])])
TF_CHECK_LIBRARY([FFTW], [fftw3], [fftw3.h], [fftw3], [fftw_execute], [],
  [AC_MSG_ERROR([FFTW 3 was not found. Install libfftw3-dev (Debian, Ubuntu), fftw-devel (Fedora, RHEL) or fftw (conda).])])
TF_CHECK_LIBRARY([FFTWF], [fftw3f], [fftw3.h], [fftw3f], [fftwf_execute], [],
  [AC_MSG_ERROR([FFTW 3 was found, but not in single precision. Configure it once more, with --enable-float.])])
TF_CHECK_CUDA
TF_CHECK_MPI

dnl glibc has iconv, but a conda prefix among the flags brings the header of GNU's libiconv.
for tf_iconv in "" -liconv; do
  TF_TRY_LIBRARY([ICONV], ["$HDF5_CFLAGS $YAML_CFLAGS $PNG_CFLAGS $MPI_CFLAGS"],
    ["$HDF5_LIBS $YAML_LIBS $PNG_LIBS $MPI_LIBS $tf_iconv"], [@%:@include <iconv.h>], [return !iconv_open("", "");])
  AS_IF([test "$tf_found_ICONV" = yes], [break])
done
dnl That prefix may be MPI's, which the shared library does not link.
for tf_flag in ${tf_iconv:+$MPI_LIBS}; do
  AS_CASE([$tf_flag], [-L* | -Wl,-rpath,*], [tf_iconv="$tf_flag $tf_iconv"])
done
AC_SUBST([ICONV_LIBS], [$tf_iconv])

dnl The CPU's inner loops are compiled once for each instruction set, and chosen when the program runs.
AS_CASE([$host_cpu], [x86_64], [x86_simd=yes], [x86_simd=no])
AM_CONDITIONAL([X86_SIMD], [test $x86_simd = yes])
AM_COND_IF([X86_SIMD], [AC_DEFINE([TF_HAVE_X86_SIMD], [1], [Define to build the AVX2 and AVX-512 kernels.])])

AC_ARG_ENABLE([debug],
  [AS_HELP_STRING([--enable-debug], [fill scratch memory with NaN, and allocate each field alone for sanitizers])])
AS_IF([test "$enable_debug" = yes], [AC_DEFINE([TF_DEBUG], [1], [Define for the checks of a debug build.])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

dnl Only `make check` needs these. It says what is missing.
TF_CHECK_LIBRARY([CMOCKA], [cmocka], [], [cmocka], [_cmocka_run_group_tests], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([CMOCKA], [test $have_cmocka = yes])
AC_ARG_VAR([PYTHON], [a Python with pytest, h5py and Matplotlib, for the tests])
AC_CACHE_CHECK([for a Python with pytest, h5py and Matplotlib], [ac_cv_path_PYTHON],
  [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3 python],
    ["$ac_path_PYTHON" -c 'import pytest, h5py, matplotlib' 2>/dev/null && ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:],
    [ac_cv_path_PYTHON=no])])
PYTHON=$ac_cv_path_PYTHON
AM_CONDITIONAL([PYTEST], [test "$PYTHON" != no])

AC_CONFIG_FILES([Makefile treefall.pc:src/api/treefall.pc.in])
AC_OUTPUT
AC_MSG_NOTICE([treefall will be built $cuda_summary, and $mpi_summary])
