libtreefall_a_SOURCES += \
	%D%/decompose.c %D%/decompose.h \
	%D%/migration.c %D%/migration.h
