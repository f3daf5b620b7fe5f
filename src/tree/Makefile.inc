libtreefall_a_SOURCES += \
	%D%/key_range.h \
	%D%/octree.c %D%/octree.h
