dnl TF_CHECK_HDF5: finds HDF5 1.10.5 or later, as a distribution, conda or a cluster's module provides it.
AC_DEFUN([TF_CHECK_HDF5], [
AC_ARG_WITH([hdf5], [AS_HELP_STRING([--with-hdf5=DIR], [the HDF5 installed under DIR])], [], [with_hdf5=yes])
AS_CASE([$with_hdf5],
  [no], [AC_MSG_ERROR([treefall cannot be built without HDF5])],
  [yes], [
    dnl Modules set one of these variables, or at least put HDF5's compiler wrapper on the path.
    hdf5_places="$HDF5_ROOT $HDF5_DIR $HDF5_HOME $EBROOTHDF5"
    AC_PATH_PROG([H5CC], [h5cc])
    AS_CASE([$H5CC], [/usr/bin/*|/bin/*|''], [], [hdf5_places="$hdf5_places ${H5CC%/bin/h5cc}"])],
  [hdf5_places=$with_hdf5
   AS_IF([ls "$with_hdf5"/lib*/libhdf5.* >/dev/null 2>&1], [],
     [AC_MSG_ERROR([--with-hdf5: there is no libhdf5 in $with_hdf5/lib or $with_hdf5/lib64])])])
TF_FIND_LIBRARY([HDF5], [hdf5-serial hdf5], [hdf5], [$hdf5_places], [[
#include <hdf5.h>
#if !H5_VERSION_GE(1, 10, 5)
#error too old
#endif
]], [return H5open();])
AS_IF([test $tf_found_HDF5 = no], [AC_MSG_ERROR([HDF5 1.10.5 or later was not found.
Install libhdf5-dev (Debian, Ubuntu), hdf5-devel (Fedora, RHEL) or hdf5 (conda), load its module, or pass
--with-hdf5=DIR. A parallel HDF5 also needs CC=mpicc.])])])
