libtreefall_a_SOURCES += \
	%D%/box.c \
	%D%/carry.c \
	%D%/components.c \
	%D%/draw.c \
	%D%/file.c \
	%D%/lattice.c \
	%D%/options.c \
	%D%/place.c \
	%D%/profile.c \
	%D%/rewind.c \
	%D%/sets.c %D%/sets.h \
	%D%/softening.c \
	%D%/stage.c
