libtreefall_a_SOURCES += \
	%D%/csv.c %D%/csv.h \
	%D%/expand.c %D%/expand.h \
	%D%/files.c %D%/files.h \
	%D%/json.c %D%/json.h \
	%D%/lines.c %D%/lines.h \
	%D%/numbered.c %D%/numbered.h \
	%D%/rows.c %D%/rows.h
