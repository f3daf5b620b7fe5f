libtreefall_a_SOURCES += \
	%D%/canvas.c %D%/canvas.h \
	%D%/picture.c %D%/picture.h
