dnl TF_TRY_LIBRARY(PREFIX, CFLAGS, LIBS, PROLOGUE, BODY)
dnl Unless the library was found already, sets PREFIX_CFLAGS and PREFIX_LIBS if a program links with them.
AC_DEFUN([TF_TRY_LIBRARY], [
AS_IF([test "$tf_found_$1" != yes], [
  tf_cflags=$2 tf_libs=$3 tf_old_cppflags=$CPPFLAGS tf_old_libs=$LIBS
  CPPFLAGS="$CPPFLAGS $tf_cflags" LIBS="$tf_libs $LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([$4], [$5])], [tf_found_$1=yes $1_CFLAGS=$tf_cflags $1_LIBS=$tf_libs])
  CPPFLAGS=$tf_old_cppflags LIBS=$tf_old_libs])])

dnl TF_FIND_LIBRARY(PREFIX, PKG-CONFIG NAMES, LIBRARY, DIRECTORIES, PROLOGUE, BODY)
dnl Tries the user's flags alone if there are any. Otherwise: the directories, pkg-config, the compiler's own
dnl paths and the active conda environment. A directory goes into the run path, since batch jobs often start
dnl without the module or environment that the build had.
AC_DEFUN([TF_FIND_LIBRARY], [
AC_ARG_VAR([$1_CFLAGS], [compiler flags for lib$3, instead of searching])
AC_ARG_VAR([$1_LIBS], [linker flags for lib$3, instead of searching])
AC_REQUIRE([TF_PROG_PKG_CONFIG])
AC_MSG_CHECKING([for lib$3])
tf_found_$1=no
AS_IF([test -n "$$1_LIBS"], [TF_TRY_LIBRARY([$1], ["$$1_CFLAGS"], ["$$1_LIBS"], [$5], [$6])], [
  for tf_place in $4 pkg-config compiler $CONDA_PREFIX; do
    AS_CASE([$tf_place],
      [pkg-config], [for tf_name in $2; do
        AS_IF([$PKG_CONFIG --exists $tf_name 2>/dev/null],
          [TF_TRY_LIBRARY([$1], [`$PKG_CONFIG --cflags $tf_name`], [`$PKG_CONFIG --libs $tf_name`], [$5], [$6])])
      done],
      [compiler], [TF_TRY_LIBRARY([$1], [], [-l$3], [$5], [$6])],
      [for tf_lib in "$tf_place/lib" "$tf_place/lib64"; do
        AS_IF([ls "$tf_lib"/lib$3.* >/dev/null 2>&1],
          [TF_TRY_LIBRARY([$1], ["-I$tf_place/include"], ["-L$tf_lib -Wl,-rpath,$tf_lib -l$3"], [$5], [$6])])
      done])
  done])
AS_IF([test $tf_found_$1 = yes], [AC_MSG_RESULT([$$1_LIBS])], [AC_MSG_RESULT([no])])])

AC_DEFUN([TF_PROG_PKG_CONFIG], [
AC_ARG_VAR([PKG_CONFIG], [the pkg-config program])
AC_CHECK_PROGS([PKG_CONFIG], [pkg-config pkgconf], [false])])

dnl TF_CHECK_LIBRARY(PREFIX, PKG-CONFIG NAME, HEADER, LIBRARY, FUNCTION, IF FOUND, IF NOT)
AC_DEFUN([TF_CHECK_LIBRARY], [
TF_FIND_LIBRARY([$1], [$2], [$4], [], [m4_ifval([$3], [@%:@include <$3>], [char $5(void);])], [void *volatile used = (void *)$5; return !used;])
AS_IF([test $tf_found_$1 = yes], [$6], [$7])])
