libtreefall_a_SOURCES += \
	%D%/halo.c %D%/halo.h \
	%D%/smoothing.c %D%/smoothing.h \
	%D%/totals.c %D%/totals.h
