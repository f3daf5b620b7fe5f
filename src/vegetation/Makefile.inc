libtreefall_a_SOURCES += \
	%D%/diagnose.c \
	%D%/grow.c \
	%D%/init.c \
	%D%/parameters.c \
	%D%/render.c \
	%D%/spectrum.c %D%/spectrum.h \
	%D%/stages.def \
	%D%/vegetation.c %D%/vegetation.h \
	%D%/write.c
