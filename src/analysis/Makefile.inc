libtreefall_a_SOURCES += \
	%D%/friends.c %D%/friends.h \
	%D%/halo.c %D%/halo.h \
	%D%/modes.c \
	%D%/profile.c \
	%D%/smoothing.c %D%/smoothing.h \
	%D%/structure.h \
	%D%/totals.c %D%/totals.h
