UNIT_TESTS =
TESTS = $(UNIT_TESTS)
check_PROGRAMS = $(UNIT_TESTS) tests/system/treefall_faulty
MISSING_FOR_TESTS =

if CMOCKA
AM_CPPFLAGS += $(CMOCKA_CFLAGS)
TEST_LIBS = $(LDADD) $(CMOCKA_LIBS)
KERNEL_TESTS = \
	tests/unit/analysis_tests.c \
	tests/unit/block_step_tests.c \
	tests/unit/bog_tests.c \
	tests/unit/gravity_tests.c \
	tests/unit/hard_input_tests.c \
	tests/unit/motion_tests.c \
	tests/unit/scene.c \
	tests/unit/scene.h \
	tests/unit/sharing_tests.c \
	tests/unit/testing.h \
	tests/unit/tree_tests.c

UNIT_TESTS += tests/unit/engine tests/unit/models tests/unit/cpu_kernels
tests_unit_models_SOURCES = tests/unit/models.c
tests_unit_models_LDADD = $(TEST_LIBS)
tests_unit_models_DEPENDENCIES = $(DEPENDENCIES)
tests_unit_engine_SOURCES = tests/unit/engine.c
tests_unit_engine_LDADD = $(TEST_LIBS)
tests_unit_engine_DEPENDENCIES = $(DEPENDENCIES)
tests_unit_cpu_kernels_SOURCES = tests/unit/cpu_kernels.c $(KERNEL_TESTS)
tests_unit_cpu_kernels_LDADD = $(TEST_LIBS)
tests_unit_cpu_kernels_DEPENDENCIES = $(DEPENDENCIES)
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
tests_system_treefall_faulty_LDFLAGS += -Wl,--wrap=cudaMalloc,--wrap=cudaMallocHost
endif

# These need clang: see scripts/fuzz.
EXTRA_PROGRAMS = tests/fuzz/gadget_binary tests/fuzz/nemo tests/fuzz/pipeline tests/fuzz/table tests/fuzz/tipsy tests/fuzz/words
FUZZ_SOURCES = tests/fuzz/fuzz.c tests/fuzz/fuzz.h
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
	tests/system/test_faults.py \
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
	tests/system/test_check.py \
	tests/system/test_commands.py \
	tests/system/test_external.py \
	tests/system/test_inputs.py \
	tests/system/test_interface.py \
	tests/system/test_layers.py \
	tests/system/test_outputs.py \
	tests/system/test_pipeline_errors.py \
	tests/system/test_readers.py \
	tests/system/test_slurm.py
EXTRA_DIST += $(SYSTEM_TESTS) tests/system/conftest.py tests/system/formats.py tests/system/leaks.supp tests/system/paraview_reader.py tests/system/support.py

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
