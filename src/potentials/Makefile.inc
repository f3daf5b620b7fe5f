libtreefall_a_SOURCES += \
	%D%/analytic.c %D%/analytic.h \
	%D%/cylspline.c %D%/cylspline.h \
	%D%/field.c %D%/field.h \
	%D%/friction.c %D%/friction.h \
	%D%/multipole.c %D%/multipole.h \
	%D%/orbits.c %D%/orbits.h \
	%D%/round_mass.c %D%/round_mass.h \
	%D%/splines.c %D%/splines.h
