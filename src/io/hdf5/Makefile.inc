libtreefall_a_SOURCES += \
	%D%/h5.c %D%/h5.h \
	%D%/h5_attributes.c \
	%D%/h5_deflate.c \
	%D%/h5_internal.h \
	%D%/h5_parts.c \
	%D%/h5_read.c \
	%D%/h5_verify.c \
	%D%/h5_write.c \
	%D%/map.c %D%/map.h \
	%D%/provenance.c %D%/provenance.h
