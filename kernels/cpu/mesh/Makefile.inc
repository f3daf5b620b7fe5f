libtreefall_a_SOURCES += \
	%D%/loops.c \
	%D%/transform.c

SIMD_SOURCES += \
	%D%/clouds.c \
	%D%/ewald.c
