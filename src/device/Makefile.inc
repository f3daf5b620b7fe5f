libtreefall_a_SOURCES += \
	%D%/arena.c %D%/arena.h \
	%D%/exchange.c %D%/exchange.h \
	%D%/open.c %D%/open.h
