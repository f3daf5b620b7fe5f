libtreefall_a_SOURCES += \
	%D%/analysis.c \
	%D%/device.c \
	%D%/direct_float.h \
	%D%/domain.c \
	%D%/gather.c \
	%D%/grow.h \
	%D%/internal.h \
	%D%/keys.c \
	%D%/lanes.h \
	%D%/let.c \
	%D%/moments.c \
	%D%/motion.c \
	%D%/select.c \
	%D%/sort.c \
	%D%/split.c \
	%D%/vegetation_sums.c

# These are compiled once for each instruction set.
SIMD_SOURCES = \
	%D%/all_pairs.c \
	%D%/direct.c \
	%D%/grow_32.c \
	%D%/grow_64.c \
	%D%/kernel_table.c
