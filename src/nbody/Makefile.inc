libtreefall_a_SOURCES += \
	%D%/analyse.c \
	%D%/diagnose.c \
	%D%/external.c \
	%D%/force.c \
	%D%/init.c %D%/init.h \
	%D%/init_file.c \
	%D%/init_options.c \
	%D%/init_profile.c \
	%D%/integrate.c \
	%D%/kernels.h \
	%D%/nbody.c %D%/nbody.h \
	%D%/populations.c %D%/populations.h \
	%D%/preflight.c \
	%D%/rebalance.c %D%/rebalance.h \
	%D%/render.c \
	%D%/stages.def \
	%D%/time_bins.h \
	%D%/tree.c \
	%D%/upgrade.c \
	%D%/write.c
