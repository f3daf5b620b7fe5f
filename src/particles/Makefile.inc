libtreefall_a_SOURCES += \
	%D%/columns.h \
	%D%/ids.c %D%/ids.h \
	%D%/load.c %D%/load.h \
	%D%/store.c %D%/store.h \
	%D%/view.h
