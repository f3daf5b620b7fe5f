libtreefall_a_SOURCES += \
	%D%/background.c %D%/background.h \
	%D%/linear_power.c %D%/linear_power.h
