UNIT_TESTS =
TESTS = $(UNIT_TESTS)
check_PROGRAMS = $(UNIT_TESTS) tests/system/treefall_faulty
MISSING_FOR_TESTS =

if CMOCKA
AM_CPPFLAGS += $(CMOCKA_CFLAGS)
TEST_LIBS = $(LDADD) $(CMOCKA_LIBS)
# The tests lie in folders named like those of the source.
HOST_TESTS = \
	tests/unit/analysis/smoothing.c \
	tests/unit/base/values.c \
	tests/unit/cosmology/background.c \
	tests/unit/device/arena.c \
	tests/unit/engine/clock.c \
	tests/unit/engine/writer.c \
	tests/unit/ics/king.c \
	tests/unit/potentials/presets.c
KERNEL_TESTS = \
	tests/unit/analysis/histograms.c \
	tests/unit/domain/migration.c \
	tests/unit/gravity/block_steps.c \
	tests/unit/gravity/hard_input.c \
	tests/unit/gravity/let.c \
	tests/unit/gravity/lengths.c \
	tests/unit/gravity/near_field.c \
	tests/unit/gravity/tree_order.c \
	tests/unit/gravity/points.c \
	tests/unit/gravity/solver.c \
	tests/unit/ics/lpt.c \
	tests/unit/nbody/motion.c \
	tests/unit/particles/gather.c \
	tests/unit/potentials/apply.c \
	tests/unit/tree/octree.c \
	tests/unit/vegetation/grow.c \
	tests/unit/scene.c \
	tests/unit/scene.h \
	tests/unit/testing.h

UNIT_TESTS += tests/unit/host tests/unit/cpu_kernels
tests_unit_host_SOURCES = tests/unit/host.c $(HOST_TESTS)
tests_unit_host_LDADD = $(TEST_LIBS)
tests_unit_host_DEPENDENCIES = $(DEPENDENCIES)
tests_unit_cpu_kernels_SOURCES = tests/unit/cpu_kernels.c $(KERNEL_TESTS)
tests_unit_cpu_kernels_LDADD = $(TEST_LIBS)
tests_unit_cpu_kernels_DEPENDENCIES = $(DEPENDENCIES)
UNIT_TESTS += tests/unit/library
tests_unit_library_SOURCES = tests/unit/library.c
tests_unit_library_LDFLAGS = -Wl,-rpath,$(abs_builddir)
tests_unit_library_LDADD = libtreefall.so.1 $(CMOCKA_LIBS)
tests_unit_library_DEPENDENCIES = libtreefall.so.1
if CUDA
UNIT_TESTS += tests/unit/cuda_kernels
tests_unit_cuda_kernels_SOURCES = tests/unit/cuda_kernels.c tests/unit/probe.cu tests/unit/probe.h $(KERNEL_TESTS)
tests_unit_cuda_kernels_LDADD = $(TEST_LIBS)
tests_unit_cuda_kernels_DEPENDENCIES = $(DEPENDENCIES)
endif
else
MISSING_FOR_TESTS += libcmocka-dev
endif

tests_system_treefall_faulty_SOURCES = tests/system/faults.c
tests_system_treefall_faulty_CPPFLAGS = $(AM_CPPFLAGS) -U_FORTIFY_SOURCE
tests_system_treefall_faulty_LDFLAGS = -Wl,--wrap=main,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc
tests_system_treefall_faulty_LDADD = $(treefall_OBJECTS) $(LDADD)
tests_system_treefall_faulty_DEPENDENCIES = $(treefall_OBJECTS) $(DEPENDENCIES)
if CUDA
tests_system_treefall_faulty_CPPFLAGS += -DWITH_CUDA
tests_system_treefall_faulty_LDFLAGS += -Wl,--wrap=cudaMalloc,--wrap=cudaHostRegister
endif

# These need clang: see scripts/fuzz.
EXTRA_PROGRAMS = tests/fuzz/agama tests/fuzz/gadget_binary tests/fuzz/nemo tests/fuzz/pipeline tests/fuzz/table tests/fuzz/tipsy tests/fuzz/words
FUZZ_SOURCES = tests/fuzz/fuzz.c tests/fuzz/fuzz.h
tests_fuzz_agama_SOURCES = tests/fuzz/agama.c $(FUZZ_SOURCES)
tests_fuzz_agama_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_agama_DEPENDENCIES = $(DEPENDENCIES)
tests_fuzz_gadget_binary_SOURCES = tests/fuzz/gadget_binary.c $(FUZZ_SOURCES)
tests_fuzz_gadget_binary_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_gadget_binary_DEPENDENCIES = $(DEPENDENCIES)
tests_fuzz_nemo_SOURCES = tests/fuzz/nemo.c $(FUZZ_SOURCES)
tests_fuzz_nemo_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_nemo_DEPENDENCIES = $(DEPENDENCIES)
tests_fuzz_pipeline_SOURCES = tests/fuzz/pipeline.c $(FUZZ_SOURCES)
tests_fuzz_pipeline_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_pipeline_DEPENDENCIES = $(DEPENDENCIES)
tests_fuzz_table_SOURCES = tests/fuzz/table.c $(FUZZ_SOURCES)
tests_fuzz_table_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_table_DEPENDENCIES = $(DEPENDENCIES)
tests_fuzz_tipsy_SOURCES = tests/fuzz/tipsy.c $(FUZZ_SOURCES)
tests_fuzz_tipsy_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_tipsy_DEPENDENCIES = $(DEPENDENCIES)
tests_fuzz_words_SOURCES = tests/fuzz/words.c $(FUZZ_SOURCES) src/cli/sweep.c
tests_fuzz_words_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_words_DEPENDENCIES = $(DEPENDENCIES)
EXTRA_DIST += tests/fuzz/make_seeds.py

# The longest start first, so that a parallel make ends soonest.
SYSTEM_TESTS = \
	tests/system/test_dynamics.py \
	tests/system/test_cosmology.py \
	tests/system/test_cosmological_files.py \
	tests/system/test_periodic.py \
	tests/system/test_faults.py \
	tests/system/test_few_bodies.py \
	tests/system/test_feature_pairs.py \
	tests/system/test_ranks.py \
	tests/system/test_equilibria.py \
	tests/system/test_vegetation.py \
	tests/system/test_resume.py \
	tests/system/test_accuracy.py \
	tests/system/test_directory.py \
	tests/system/test_input_losses.py \
	tests/system/test_nemo.py \
	tests/system/test_manual.py \
	tests/system/test_analysis.py \
	tests/system/test_block_steps.py \
	tests/system/test_step_errors.py \
	tests/system/test_resume_changes.py \
	tests/system/test_carry.py \
	tests/system/test_check.py \
	tests/system/test_commands.py \
	tests/system/test_external.py \
	tests/system/test_fields.py \
	tests/system/test_agama.py \
	tests/system/test_orbits.py \
	tests/system/test_spheres.py \
	tests/system/test_observers.py \
	tests/system/test_inputs.py \
	tests/system/test_interface.py \
	tests/system/test_layers.py \
	tests/system/test_outputs.py \
	tests/system/test_pipeline_errors.py \
	tests/system/test_library.py \
	tests/system/test_python_gravity.py \
	tests/system/test_python_results.py \
	tests/system/test_python_runs.py \
	tests/system/test_python_stages.py \
	tests/system/test_readers.py \
	tests/system/test_released_files.py \
	tests/system/test_slurm.py \
	tests/system/test_softening_lengths.py
EXTRA_DIST += $(SYSTEM_TESTS) tests/system/boxes.py tests/system/conftest.py tests/system/formats.py tests/system/leaks.supp tests/system/paraview_reader.py \
	tests/system/step_trial.yaml tests/system/support.py

if PYTEST
TESTS += $(SYSTEM_TESTS)
else
MISSING_FOR_TESTS += python3-pytest python3-h5py python3-matplotlib
endif
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON) -B -m pytest -p no:cacheprovider -q -rs
# Several tests run at once, and threads that spin would take the cores from each other.
AM_TESTS_ENVIRONMENT = export TREEFALL=$(abs_builddir)/treefall OMP_WAIT_POLICY=passive;

# Tests that did not run must not look like tests that passed.
check-local:
	@set -- $(MISSING_FOR_TESTS); test $$# = 0 || \
	  { echo "Some tests cannot run. Install $$*, and configure again."; exit 1; }
