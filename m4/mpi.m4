dnl TF_CHECK_MPI
dnl MPI is used only on request: a program that links it does not start where its module is not loaded.
AC_DEFUN([TF_CHECK_MPI], [
AC_ARG_WITH([mpi], [AS_HELP_STRING([--with-mpi@<:@=PREFIX@:>@], [let several processes share one run])], [], [with_mpi=no])
AC_ARG_VAR([MPICC], [the compiler wrapper of the MPI to use; it is only asked for its flags])
mpi_summary="without MPI"
AS_IF([test "$with_mpi" != no], [
  AS_IF([test "$with_mpi" = yes], [tf_mpi_path=$PATH], [tf_mpi_path=$with_mpi/bin])
  AC_PATH_PROG([MPICC], [mpicc], [false], [$tf_mpi_path])
  AS_IF([test -z "$MPI_LIBS"], [
    dnl Open MPI's, MPICH's and Intel's wrappers all print their command for -show. A directory outside the
    dnl system's goes into the run path, which not every wrapper sees to.
    for tf_word in `$MPICC -show 2>/dev/null | tr -d '"'`; do
      AS_CASE([$tf_word],
        [-I*], [MPI_CFLAGS="$MPI_CFLAGS $tf_word"],
        [-L/usr/lib* | -L/lib*], [MPI_LIBS="$MPI_LIBS $tf_word"],
        [-L/*], [MPI_LIBS="$MPI_LIBS $tf_word -Wl,-rpath,${tf_word@%:@-L}"],
        [-L* | -l* | -Wl,*], [MPI_LIBS="$MPI_LIBS $tf_word"])
    done])
  dnl A prefix is never made up for by another MPI.
  AS_IF([test "$with_mpi" != yes && test -z "$MPI_LIBS"], [
    for tf_lib in "$with_mpi/lib" "$with_mpi/lib64"; do
      AS_IF([ls "$tf_lib"/libmpi.* >/dev/null 2>&1],
        [MPI_CFLAGS="-I$with_mpi/include" MPI_LIBS="-L$tf_lib -Wl,-rpath,$tf_lib -lmpi"])
    done
    AS_IF([test -z "$MPI_LIBS"],
      [AC_MSG_ERROR([--with-mpi: $with_mpi has neither a working bin/mpicc nor a libmpi in lib or lib64])])])
  TF_FIND_LIBRARY([MPI], [mpi-c ompi-c mpich], [mpi], [], [@%:@include <mpi.h>], [return MPI_Finalize();])
  AS_IF([test $tf_found_MPI = no],
    [AC_MSG_ERROR([MPI was not found. Load its module, or install libopenmpi-dev (Debian, Ubuntu), openmpi-devel (Fedora, RHEL) or openmpi (conda).])])
  AC_DEFINE([TF_HAVE_MPI], [1], [Define to let several processes share one run.])
  mpi_summary="with MPI"])
AC_DEFINE_UNQUOTED([TF_MPI_SUMMARY], ["$mpi_summary"], [Whether the build has MPI.])
AM_CONDITIONAL([MPI], [test "$with_mpi" != no])])
