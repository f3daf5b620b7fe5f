libtreefall_a_SOURCES += \
	%D%/near_field.h \
	%D%/short_range.h \
	%D%/walk.h

SIMD_SOURCES += \
	%D%/walk_groups.c \
	%D%/walk_regions.c
