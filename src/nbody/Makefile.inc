libtreefall_a_SOURCES += \
	%D%/comoving.c %D%/comoving.h \
	%D%/components.c %D%/components.h \
	%D%/external.c %D%/external.h \
	%D%/external_field.c \
	%D%/force.c \
	%D%/force_errors.c %D%/force_errors.h \
	%D%/init.h \
	%D%/integrate.c \
	%D%/leapfrog.c %D%/leapfrog.h \
	%D%/model.c %D%/model.h \
	%D%/nbody.c %D%/nbody.h \
	%D%/passes.c %D%/passes.h \
	%D%/paths.c %D%/paths.h \
	%D%/placing.c %D%/placing.h \
	%D%/populations.c %D%/populations.h \
	%D%/preflight.c \
	%D%/rebalance.c \
	%D%/satellites.c %D%/satellites.h \
	%D%/stages.def \
	%D%/time_bins.h \
	%D%/tree.c \
	%D%/universe.c %D%/universe.h \
	%D%/upgrade.c
