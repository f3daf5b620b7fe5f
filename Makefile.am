ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE $(HDF5_CFLAGS) $(YAML_CFLAGS) $(PNG_CFLAGS) $(MPI_CFLAGS)
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wno-unused-parameter -Wno-missing-field-initializers
# Contraction is off wherever it is not asked for, so that results do not depend on the compiler's mood.
AM_CFLAGS = -std=c11 $(OPENMP_CFLAGS) -pthread -fno-math-errno -ffp-contract=off $(WARNINGS)
# Flushing float32 denormals makes rsqrt one instruction. The walk detects what would be lost.
AM_NVCCFLAGS = -std=c++20 -O3 -lineinfo --fmad=true --ftz=true $(CUDA_GENCODE)
if WERROR
WARNINGS += -Werror
AM_NVCCFLAGS += --Werror all-warnings
endif

bin_PROGRAMS = treefall
treefall_SOURCES = \
	src/cli/arguments.c \
	src/cli/bench.c \
	src/cli/check.c \
	src/cli/cli.h \
	src/cli/directives.c \
	src/cli/directives.h \
	src/cli/completion.c \
	src/cli/console.c \
	src/cli/console.h \
	src/cli/export.c \
	src/cli/flags.c \
	src/cli/info.c \
	src/cli/info.h \
	src/cli/info_bodies.c \
	src/cli/job.c \
	src/cli/job.h \
	src/cli/main.c \
	src/cli/man_page.c \
	src/cli/reference.c \
	src/cli/reference.h \
	src/cli/run.c \
	src/cli/schema.c \
	src/cli/slurm.c \
	src/cli/stages.c \
	src/cli/sweep.c \
	src/cli/sweep.h
LDADD = $(noinst_LIBRARIES) $(HDF5_LIBS) $(YAML_LIBS) $(PNG_LIBS) $(MPI_LIBS) $(ICONV_LIBS) $(CUDA_LIBS)
DEPENDENCIES = $(noinst_LIBRARIES)
treefall_DEPENDENCIES = $(DEPENDENCIES)

noinst_LIBRARIES = libtreefall.a libportable.a
libtreefall_a_SOURCES = \
	src/base/array.h \
	src/base/decimal.c \
	src/base/decimal.h \
	src/base/device.h \
	src/base/error.c \
	src/base/error.h \
	src/base/host.c \
	src/base/host.h \
	src/base/log.c \
	src/base/log.h \
	src/base/quantiles.c \
	src/base/quantiles.h \
	src/base/random.h \
	src/base/rotation.h \
	src/base/team.c \
	src/base/team.h \
	src/base/text.c \
	src/base/text.h \
	src/base/track.c \
	src/base/track.h \
	src/base/transport.h \
	src/base/units.c \
	src/base/units.h \
	src/io/binary.h \
	src/io/canvas.c \
	src/io/canvas.h \
	src/io/columns.c \
	src/io/columns.h \
	src/io/column_units.c \
	src/io/document.c \
	src/io/document.h \
	src/io/ecsv.c \
	src/io/ecsv.h \
	src/io/expand.c \
	src/io/expand.h \
	src/io/files.c \
	src/io/files.h \
	src/io/formats.h \
	src/io/foreign.c \
	src/io/gadget_binary.c \
	src/io/gadget_hdf5.c \
	src/io/h5.c \
	src/io/h5.h \
	src/io/h5_attributes.c \
	src/io/h5_internal.h \
	src/io/h5_parts.c \
	src/io/h5_read.c \
	src/io/h5_verify.c \
	src/io/h5_write.c \
	src/io/json.c \
	src/io/json.h \
	src/io/lines.c \
	src/io/lines.h \
	src/io/map.c \
	src/io/map.h \
	src/io/nemo.c \
	src/io/nemo_items.c \
	src/io/nemo_items.h \
	src/io/numbered.c \
	src/io/numbered.h \
	src/io/particles.c \
	src/io/particles.h \
	src/io/picture.c \
	src/io/picture.h \
	src/io/provenance.c \
	src/io/provenance.h \
	src/io/remarks.c \
	src/io/series.c \
	src/io/series.h \
	src/io/snapshot.c \
	src/io/snapshot.h \
	src/io/table.c \
	src/io/table.h \
	src/io/table_layout.c \
	src/io/table_units.c \
	src/io/tipsy.c \
	src/io/titles.c \
	src/io/titles.h \
	src/io/yaml.c \
	src/io/yaml_file.c \
	src/engine/arena.c \
	src/engine/arena.h \
	src/engine/backend.c \
	src/engine/backend.h \
	src/engine/changes.c \
	src/engine/channel.c \
	src/engine/channel.h \
	src/engine/checkpoint.c \
	src/engine/checkpoint.h \
	src/engine/clock.c \
	src/engine/clock.h \
	src/engine/directory.c \
	src/engine/directory.h \
	src/engine/inputs.c \
	src/engine/ledger.c \
	src/engine/ledger.h \
	src/engine/lock.c \
	src/engine/lock.h \
	src/engine/options.c \
	src/engine/options.h \
	src/engine/options_help.c \
	src/engine/options_value.c \
	src/engine/order.c \
	src/engine/outputs.c \
	src/engine/override.c \
	src/engine/pipeline.c \
	src/engine/pipeline.h \
	src/engine/plan.c \
	src/engine/resolved.c \
	src/engine/resume.c \
	src/engine/rows.c \
	src/engine/rows.h \
	src/engine/run.c \
	src/engine/run.h \
	src/engine/sequence.c \
	src/engine/sequence.h \
	src/engine/stage.h \
	src/engine/stage_list.c \
	src/engine/stop.c \
	src/engine/stop.h \
	src/engine/writer.c \
	src/engine/writer.h \
	src/nbody/accuracy.c \
	src/nbody/accuracy.h \
	src/nbody/analyse.c \
	src/nbody/assembly.c \
	src/nbody/assembly.h \
	src/nbody/backgrounds.c \
	src/nbody/backgrounds.h \
	src/nbody/bench.c \
	src/nbody/bench.h \
	src/nbody/census.c \
	src/nbody/census.h \
	src/nbody/diagnose.c \
	src/nbody/disc.c \
	src/nbody/disc.h \
	src/nbody/domain.c \
	src/nbody/domain.h \
	src/nbody/equilibria.c \
	src/nbody/equilibria.h \
	src/nbody/error_sample.c \
	src/nbody/error_sample.h \
	src/nbody/essential.c \
	src/nbody/essential.h \
	src/nbody/estimates.c \
	src/nbody/exact_sums.c \
	src/nbody/exact_sums.h \
	src/nbody/external.c \
	src/nbody/force.c \
	src/nbody/graft.c \
	src/nbody/graft.h \
	src/nbody/gravity.c \
	src/nbody/gravity.h \
	src/nbody/init.c \
	src/nbody/init.h \
	src/nbody/init_file.c \
	src/nbody/init_options.c \
	src/nbody/init_profile.c \
	src/nbody/integrate.c \
	src/nbody/kernels.h \
	src/nbody/king.c \
	src/nbody/king.h \
	src/nbody/levels.h \
	src/nbody/migration.c \
	src/nbody/migration.h \
	src/nbody/nbody.c \
	src/nbody/nbody.h \
	src/nbody/octree.c \
	src/nbody/octree.h \
	src/nbody/populations.c \
	src/nbody/populations.h \
	src/nbody/profiles.c \
	src/nbody/profiles.h \
	src/nbody/rehearsal.c \
	src/nbody/remote_sums.c \
	src/nbody/render.c \
	src/nbody/roll.c \
	src/nbody/roll.h \
	src/nbody/sharing.c \
	src/nbody/sharing.h \
	src/nbody/smoothing.c \
	src/nbody/smoothing.h \
	src/nbody/sphere.c \
	src/nbody/sphere.h \
	src/nbody/stages.def \
	src/nbody/structure.c \
	src/nbody/structure.h \
	src/nbody/territory.h \
	src/nbody/tree.c \
	src/nbody/upgrade.c \
	src/nbody/write.c \
	src/nbody/zones.c \
	src/nbody/zones.h \
	src/vegetation/diagnose.c \
	src/vegetation/grow.c \
	src/vegetation/init.c \
	src/vegetation/parameters.c \
	src/vegetation/render.c \
	src/vegetation/spectrum.c \
	src/vegetation/spectrum.h \
	src/vegetation/stages.def \
	src/vegetation/vegetation.c \
	src/vegetation/vegetation.h \
	src/vegetation/write.c \
	kernels/physics/analysis.h \
	kernels/physics/analysis_data.h \
	kernels/physics/bog.h \
	kernels/physics/bog_kernels.h \
	kernels/physics/bog_sums.h \
	kernels/physics/essential.h \
	kernels/physics/estimates.h \
	kernels/physics/exact.h \
	kernels/physics/external.h \
	kernels/physics/frame.h \
	kernels/physics/interactions.h \
	kernels/physics/keys.h \
	kernels/physics/lanes.h \
	kernels/physics/migration.h \
	kernels/physics/moments.h \
	kernels/physics/motion.h \
	kernels/physics/nbody_data.h \
	kernels/physics/nbody_kernels.h \
	kernels/physics/opening.h \
	kernels/physics/portable.h \
	kernels/physics/sharing_kernels.h \
	kernels/physics/softening.h \
	kernels/physics/split.h \
	kernels/physics/table.h \
	kernels/cpu/analysis.c \
	kernels/cpu/bog_sums.c \
	kernels/cpu/cpu.h \
	kernels/cpu/device.c \
	kernels/cpu/dispatch.c \
	kernels/cpu/estimates.c \
	kernels/cpu/grow.h \
	kernels/cpu/internal.h \
	kernels/cpu/keys.c \
	kernels/cpu/moments.c \
	kernels/cpu/motion.c \
	kernels/cpu/select.c \
	kernels/cpu/sharing.c \
	kernels/cpu/sort.c \
	kernels/cpu/split.c \
	kernels/cpu/table.c \
	kernels/cpu/walk.h \
	kernels/cuda/cuda.h

if MPI
libtreefall_a_SOURCES += src/base/mpi.c
endif

# The CPU's inner loops, once for each instruction set.
SIMD_SOURCES = kernels/cpu/all_pairs.c kernels/cpu/exact.c kernels/cpu/grow_32.c kernels/cpu/grow_64.c \
	kernels/cpu/walk_groups.c kernels/cpu/walk_regions.c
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

if CUDA
libtreefall_a_SOURCES += \
	kernels/cuda/all_pairs.cu \
	kernels/cuda/analysis.cu \
	kernels/cuda/bog_sums.cu \
	kernels/cuda/bound.cu \
	kernels/cuda/device.cu \
	kernels/cuda/device.cuh \
	kernels/cuda/dispatch.c \
	kernels/cuda/estimates.cu \
	kernels/cuda/exact.cu \
	kernels/cuda/groups.cu \
	kernels/cuda/grow.cuh \
	kernels/cuda/grow_32.cu \
	kernels/cuda/grow_64.cu \
	kernels/cuda/keys.cu \
	kernels/cuda/launchers.h \
	kernels/cuda/moments.cu \
	kernels/cuda/motion.cu \
	kernels/cuda/select.cu \
	kernels/cuda/sharing.cu \
	kernels/cuda/sort.cu \
	kernels/cuda/split.cu \
	kernels/cuda/table.cu \
	kernels/cuda/walk.cuh \
	kernels/cuda/walk_groups.cu \
	kernels/cuda/walk_regions.cu
else
libtreefall_a_SOURCES += kernels/cuda/absent.c
endif

# Automake tracks no dependencies of .cu files, so nvcc writes them.
SUFFIXES = .cu
nvcc_says = $(nvcc_says_@AM_V@)
nvcc_says_ = $(nvcc_says_@AM_DEFAULT_V@)
nvcc_says_0 = @echo "  NVCC    " $@;
.cu.o:
	$(nvcc_says)$(NVCC) -I$(top_srcdir) $(AM_NVCCFLAGS) $(NVCCFLAGS) -MD -MP -MT $@ -MF $@.d -c -o $@ $<
-include kernels/cuda/*.o.d tests/unit/*.o.d
CLEANFILES = kernels/cuda/*.o.d tests/unit/*.o.d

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
	pipelines/binary.yaml \
	pipelines/black_hole.yaml \
	pipelines/collapse.yaml \
	pipelines/collision.yaml \
	pipelines/encounter.yaml \
	pipelines/job.sbatch \
	pipelines/maze.yaml \
	pipelines/merger.yaml \
	pipelines/plummer.yaml \
	pipelines/spots.yaml \
	pipelines/stream.yaml
dist_pipelines_SCRIPTS = scripts/plot_runs.py
dist_doc_DATA = README.md
manualdir = $(docdir)/docs
dist_manual_DATA = \
	docs/analysis.md \
	docs/building.md \
	docs/cluster.md \
	docs/contributing.md \
	docs/dwarf.png \
	docs/files.md \
	docs/galaxies.md \
	docs/input.md \
	docs/merger.png \
	docs/stream.png \
	docs/methods.md \
	docs/mpi.md \
	docs/options.md \
	docs/performance.md \
	docs/pipelines.md \
	docs/timings.csv \
	docs/timings.png \
	docs/tutorial.md \
	docs/vegetation.md \
	docs/vegetation.png
EXTRA_DIST = .clang-format .clang-tidy data pyproject.toml scripts

include tests/Makefile.inc
