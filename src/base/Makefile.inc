libtreefall_a_SOURCES += \
	%D%/array.h \
	%D%/decimal.c %D%/decimal.h \
	%D%/device.h \
	%D%/error.c %D%/error.h \
	%D%/host.c %D%/host.h \
	%D%/log.c %D%/log.h \
	%D%/rotation.h \
	%D%/schedule.h \
	%D%/text.c %D%/text.h \
	%D%/time_table.c %D%/time_table.h \
	%D%/units.c %D%/units.h
