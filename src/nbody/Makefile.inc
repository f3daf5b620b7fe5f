libtreefall_a_SOURCES += \
	%D%/analyse.c \
	%D%/diagnose.c \
	%D%/external.c \
	%D%/force.c \
	%D%/force_errors.c %D%/force_errors.h \
	%D%/init.c %D%/init.h \
	%D%/init_carry.c \
	%D%/init_file.c \
	%D%/init_options.c \
	%D%/init_profile.c \
	%D%/init_softening.c \
	%D%/integrate.c \
	%D%/leapfrog.c %D%/leapfrog.h \
	%D%/model.c %D%/model.h \
	%D%/nbody.c %D%/nbody.h \
	%D%/passes.c %D%/passes.h \
	%D%/populations.c %D%/populations.h \
	%D%/preflight.c \
	%D%/rebalance.c \
	%D%/render.c \
	%D%/stages.def \
	%D%/time_bins.h \
	%D%/tree.c \
	%D%/upgrade.c \
	%D%/write.c
