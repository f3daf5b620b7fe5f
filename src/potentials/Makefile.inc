libtreefall_a_SOURCES += \
	%D%/potential.c %D%/potential.h
