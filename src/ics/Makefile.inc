libtreefall_a_SOURCES += \
	%D%/disc.c %D%/disc.h \
	%D%/eddington.c %D%/eddington.h \
	%D%/equilibria.c %D%/equilibria.h \
	%D%/king.c %D%/king.h \
	%D%/lpt.c %D%/lpt.h \
	%D%/profiles.c %D%/profiles.h
