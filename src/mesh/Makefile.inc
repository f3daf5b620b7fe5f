libtreefall_a_SOURCES += \
	%D%/density.c %D%/density.h
