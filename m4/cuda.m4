dnl TF_CHECK_CUDA: finds nvcc and its static runtime, and checks the list of architectures against it.
dnl Sets the conditional CUDA, and NVCC, CUDA_GENCODE, CUDA_LIBS and cuda_summary.
AC_DEFUN([TF_CHECK_CUDA], [
AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [require CUDA 12 or later; by default it is used if found])],
  [], [with_cuda=detect])
AC_ARG_WITH([cuda-arch],
  [AS_HELP_STRING([--with-cuda-arch=LIST],
    [compute capabilities such as 80,90; by default those of this machine's GPUs, or else 75,80,90])],
  [], [with_cuda_arch=native])
AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [flags for the CUDA compiler, which never sees CFLAGS])

cuda_problem=
AS_CASE([$with_cuda],
  [no], [cuda_problem="--without-cuda was given"],
  [yes|detect], [AC_PATH_PROG([NVCC], [nvcc], [], [$CUDA_HOME/bin:$CUDA_PATH/bin:$PATH:/usr/local/cuda/bin])],
  [AC_PATH_PROG([NVCC], [nvcc], [], [$with_cuda/bin])])
AS_IF([test -z "$cuda_problem$NVCC"],
  [cuda_problem="nvcc was not found; it is in nvidia-cuda-toolkit (Debian, Ubuntu), cuda-toolkit (NVIDIA, conda) or a cuda module"])
AS_IF([test -z "$cuda_problem"], [_TF_CUDA_ARCHITECTURES _TF_CUDA_RUNTIME])

AS_IF([test -z "$cuda_problem"], [cuda_summary="with CUDA for compute capability $cuda_archs"],
  [test "$with_cuda" = detect || test "$with_cuda" = no],
  [AC_MSG_NOTICE([no CUDA back end: $cuda_problem])
   cuda_summary="without CUDA"],
  [AC_MSG_ERROR([$cuda_problem])])
AC_DEFINE_UNQUOTED([TF_CUDA_SUMMARY], ["$cuda_summary"], [Which GPUs the build is for.])
AM_CONDITIONAL([CUDA], [test -z "$cuda_problem"])
AC_SUBST([CUDA_GENCODE])
AC_SUBST([CUDA_LIBS])])

dnl The kernels need 7.0 or later. The last architecture is embedded as PTX too, which lets later GPUs run it.
AC_DEFUN([_TF_CUDA_ARCHITECTURES], [
AC_MSG_CHECKING([for the CUDA architectures])
cuda_known=`$NVCC --list-gpu-code 2>/dev/null | sed -n 's/sm_//; /^@<:@3-6@:>@.$/!p' | tr '\n' ' '`
cuda_archs=`echo "$with_cuda_arch" | sed 's/sm_//g; s/\.//g; s/,/ /g'`
AS_IF([test "$with_cuda_arch" = native], [
  cuda_archs=
  for cuda_arch in `nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d . | sort -nu`; do
    AS_CASE([" $cuda_known"], [*" $cuda_arch "*], [cuda_archs="${cuda_archs:+$cuda_archs }$cuda_arch"])
  done
  : "${cuda_archs:=75 80 90}"])
AC_MSG_RESULT([$cuda_archs])
for cuda_arch in $cuda_archs; do
  AS_CASE([" $cuda_known"], [*" $cuda_arch "*], [],
    [cuda_problem="$NVCC cannot build treefall for the architecture $cuda_arch, only for $cuda_known"
     AS_IF([test "$with_cuda_arch" != native], [AC_MSG_ERROR([$cuda_problem])])])
  CUDA_GENCODE="$CUDA_GENCODE -gencode=arch=compute_$cuda_arch,code=sm_$cuda_arch"
done
CUDA_GENCODE="$CUDA_GENCODE -gencode=arch=compute_$cuda_arch,code=compute_$cuda_arch"])

dnl nvcc itself tells where its libraries are. The runtime is static, so the program starts without a driver.
AC_DEFUN([_TF_CUDA_RUNTIME], [
AC_MSG_CHECKING([whether CUDA code links into a C program])
cat >conftest.cu <<_EOF
@%:@include <cub/version.cuh>
@%:@include <cufft.h>
__global__ void kernel(const __grid_constant__ int) {}
extern "C" int launch(void) { kernel<<<1, 1>>>(0); return cudaGetLastError(); }
_EOF
cuda_paths=`$NVCC --dryrun conftest.cu 2>&1 | sed -n 's/^#\$ LIBRARIES=//p' | tr -d '"' | tr ' ' '\n' | grep -v stubs | tr '\n' ' '`
dnl cuFFT is loaded from there when a run first needs it.
cuda_rpaths=`echo $cuda_paths | sed 's/-L/-Wl,-rpath,/g'`
CUDA_LIBS=`echo $cuda_paths $cuda_rpaths -lcudart_static -lstdc++ -ldl -lrt -lpthread`
tf_old_libs=$LIBS LIBS="conftest_cuda.o $CUDA_LIBS $LIBS" cuda_links=no
AS_IF([$NVCC -std=c++20 $CUDA_GENCODE $NVCCFLAGS -c conftest.cu -o conftest_cuda.o >&AS_MESSAGE_LOG_FD 2>&1],
  [AC_LINK_IFELSE([AC_LANG_PROGRAM([int launch(void);], [return launch();])], [cuda_links=yes])])
LIBS=$tf_old_libs
rm -f conftest.cu conftest_cuda.o
AC_MSG_RESULT([$cuda_links])
AS_IF([test $cuda_links = no],
  [cuda_problem="$NVCC cannot build a test program; it must be CUDA 12 or later, with cuFFT's headers and a g++ that it supports (see config.log)"])
AS_IF([test -n "$cuda_problem"], [CUDA_LIBS=])])
