ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE $(HDF5_CFLAGS) $(YAML_CFLAGS) $(PNG_CFLAGS) $(ZLIB_CFLAGS) $(FFTW_CFLAGS) $(FFTWF_CFLAGS) $(MPI_CFLAGS)
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wno-unused-parameter -Wno-missing-field-initializers
# The program and the shared library are linked from the same objects.
PIC = -fPIC -fno-semantic-interposition
# Contraction is off wherever it is not asked for, so that results do not depend on the compiler's mood.
AM_CFLAGS = -std=c11 $(OPENMP_CFLAGS) -pthread -fno-math-errno -ffp-contract=off $(PIC) $(WARNINGS)
# Flushing float32 denormals makes rsqrt one instruction. The walk detects what would be lost.
AM_NVCCFLAGS = -std=c++20 -O3 -lineinfo --fmad=true --ftz=true -Xcompiler -fPIC $(CUDA_GENCODE)
if WERROR
WARNINGS += -Werror
AM_NVCCFLAGS += --Werror all-warnings
endif

bin_PROGRAMS = treefall
# The CPU's tables of kernels lead back into the first library.
CORE_LIBS = $(noinst_LIBRARIES) libtreefall.a $(HDF5_LIBS) $(YAML_LIBS) $(PNG_LIBS) $(ZLIB_LIBS) $(FFTW_LIBS) $(FFTWF_LIBS) $(ICONV_LIBS) $(CUDA_LIBS)
LDADD = $(CORE_LIBS) $(MPI_LIBS)
DEPENDENCIES = $(noinst_LIBRARIES)
treefall_DEPENDENCIES = $(DEPENDENCIES)

noinst_LIBRARIES = libtreefall.a libportable.a
libtreefall_a_SOURCES =
EXTRA_DIST = .clang-format .clang-tidy data pyproject.toml scripts

# Each folder lists its own files.
include kernels/cpu/Makefile.inc
include kernels/cpu/mesh/Makefile.inc
include kernels/cpu/walk/Makefile.inc
include kernels/cuda/Makefile.inc
include kernels/cuda/mesh/Makefile.inc
include kernels/cuda/walk/Makefile.inc
include kernels/physics/Makefile.inc
include kernels/physics/fields/Makefile.inc
include kernels/physics/gravity/Makefile.inc
include kernels/physics/mesh/Makefile.inc
include src/analysis/Makefile.inc
include src/api/Makefile.inc
include src/base/Makefile.inc
include src/cli/Makefile.inc
include src/comm/Makefile.inc
include src/cosmology/Makefile.inc
include src/device/Makefile.inc
include src/domain/Makefile.inc
include src/engine/Makefile.inc
include src/gravity/Makefile.inc
include src/ics/Makefile.inc
include src/io/Makefile.inc
include src/io/agama/Makefile.inc
include src/io/hdf5/Makefile.inc
include src/io/image/Makefile.inc
include src/io/snapshots/Makefile.inc
include src/io/yaml/Makefile.inc
include src/mesh/Makefile.inc
include src/nbody/Makefile.inc
include src/nbody/init/Makefile.inc
include src/nbody/observers/Makefile.inc
include src/particles/Makefile.inc
include src/pipeline/Makefile.inc
include src/potentials/Makefile.inc
include src/python/Makefile.inc
include src/tree/Makefile.inc
include src/vegetation/Makefile.inc

# The CPU's inner loops, once for each instruction set.
SIMD_FLAGS = $(AM_CFLAGS) -ffp-contract=fast -fno-trapping-math
libportable_a_SOURCES = $(SIMD_SOURCES)
libportable_a_CFLAGS = $(SIMD_FLAGS)
if X86_SIMD
noinst_LIBRARIES += libavx2.a libavx512.a
libavx2_a_SOURCES = $(SIMD_SOURCES)
libavx2_a_CFLAGS = $(SIMD_FLAGS) -DTF_SIMD=avx2 -mavx2 -mfma
libavx512_a_SOURCES = $(SIMD_SOURCES)
libavx512_a_CFLAGS = $(SIMD_FLAGS) -DTF_SIMD=avx512 -mavx512f -mavx512dq -mfma -mprefer-vector-width=512
endif

# Automake tracks no dependencies of .cu files, so nvcc writes them.
SUFFIXES = .cu
nvcc_says = $(nvcc_says_@AM_V@)
nvcc_says_ = $(nvcc_says_@AM_DEFAULT_V@)
nvcc_says_0 = @echo "  NVCC    " $@;
.cu.o:
	$(nvcc_says)$(NVCC) -I$(top_srcdir) $(AM_NVCCFLAGS) $(NVCCFLAGS) -MD -MP -MT $@ -MF $@.d -c -o $@ $<
-include kernels/cuda/*.o.d kernels/cuda/*/*.o.d tests/unit/*.o.d
CLEANFILES = kernels/cuda/*.o.d kernels/cuda/*/*.o.d tests/unit/*.o.d

# `treefall slurm` prints the fixed parts of the shipped job script, so that there is only one.
BUILT_SOURCES = job_preamble.inc job_script.inc
CLEANFILES += $(BUILT_SOURCES)
AS_STRINGS = { s/[\\"]/\\&/g; s/.*/"&",/p; }
job_preamble.inc: pipelines/job.sbatch
	$(AM_V_GEN)sed -n '/A job that was submitted/,/^$$/ $(AS_STRINGS)' $(srcdir)/pipelines/job.sbatch >$@
job_script.inc: pipelines/job.sbatch
	$(AM_V_GEN)sed -n '/From here on/,$$ $(AS_STRINGS)' $(srcdir)/pipelines/job.sbatch >$@

# The program prints these from its own tables.
completiondir = $(datadir)/bash-completion/completions
nodist_man_MANS = treefall.1
nodist_pkgdata_DATA = pipeline.schema.json
nodist_completion_DATA = completion/treefall
CLEANFILES += $(nodist_man_MANS) $(nodist_pkgdata_DATA) $(nodist_completion_DATA)
treefall.1: treefall$(EXEEXT)
	$(AM_V_GEN)./treefall export man >$@.tmp && mv $@.tmp $@
pipeline.schema.json: treefall$(EXEEXT)
	$(AM_V_GEN)./treefall export schema >$@.tmp && mv $@.tmp $@
completion/treefall: treefall$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) completion && ./treefall export bash >$@.tmp && mv $@.tmp $@

pipelinesdir = $(pkgdatadir)/pipelines
dist_pipelines_DATA = \
	pipelines/bands.yaml \
	pipelines/bar.yaml \
	pipelines/binary.yaml \
	pipelines/black_hole.yaml \
	pipelines/collapse.yaml \
	pipelines/collision.yaml \
	pipelines/dwarf.yaml \
	pipelines/encounter.yaml \
	pipelines/job.sbatch \
	pipelines/maze.yaml \
	pipelines/merger.yaml \
	pipelines/pal5.yaml \
	pipelines/plummer.yaml \
	pipelines/spots.yaml \
	pipelines/stream.yaml \
	pipelines/web.yaml
dist_pipelines_SCRIPTS = scripts/plot_runs.py
dist_doc_DATA = README.md
manualdir = $(docdir)/docs
dist_manual_DATA = \
	docs/analysis.md \
	docs/building.md \
	docs/c.md \
	docs/contributing.md \
	docs/cosmology.md \
	docs/dwarf.png \
	docs/fields.md \
	docs/files.md \
	docs/first-box.md \
	docs/first-galaxy.md \
	docs/first-notebook.md \
	docs/galaxies.md \
	docs/glossary.md \
	docs/input.md \
	docs/long-runs.md \
	docs/merger.png \
	docs/methods.md \
	docs/mpi.md \
	docs/opening-snapshots.md \
	docs/options.md \
	docs/performance.md \
	docs/pipelines.md \
	docs/power.png \
	docs/python.md \
	docs/slurm.md \
	docs/steps.png \
	docs/stream.png \
	docs/timings.csv \
	docs/timings.png \
	docs/vegetation.md \
	docs/vegetation.png \
	docs/web.png

include tests/Makefile.inc
