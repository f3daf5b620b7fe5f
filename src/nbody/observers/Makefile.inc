libtreefall_a_SOURCES += \
	%D%/analyse.c %D%/analyse.h \
	%D%/analyse_structure.c \
	%D%/diagnose.c \
	%D%/haloes.c \
	%D%/power.c \
	%D%/render.c \
	%D%/track.c \
	%D%/write.c
