libtreefall_a_SOURCES += \
	%D%/cylspline.h \
	%D%/drag.h \
	%D%/multipole.h \
	%D%/potential.h \
	%D%/quintic.h \
	%D%/terms.h
