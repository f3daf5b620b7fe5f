libtreefall_a_SOURCES += \
	%D%/box.c \
	%D%/carry.c \
	%D%/components.c \
	%D%/draw.c \
	%D%/file.c \
	%D%/lattice.c \
	%D%/options.c \
	%D%/paths.c \
	%D%/profile.c \
	%D%/softening.c \
	%D%/stage.c
