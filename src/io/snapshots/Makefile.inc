libtreefall_a_SOURCES += \
	%D%/binary.h \
	%D%/catalogue.c %D%/catalogue.h \
	%D%/components.c %D%/components.h \
	%D%/contents.h \
	%D%/ecsv.c %D%/ecsv.h \
	%D%/foreign.c \
	%D%/formats.c %D%/formats.h \
	%D%/gadget_binary.c \
	%D%/gadget_hdf5.c \
	%D%/header.c %D%/header.h \
	%D%/nemo.c \
	%D%/nemo_items.c %D%/nemo_items.h \
	%D%/read.c %D%/read.h \
	%D%/text.c %D%/text.h \
	%D%/text_carried.c \
	%D%/text_column_units.c \
	%D%/text_columns.c %D%/text_columns.h \
	%D%/text_header.c %D%/text_header.h \
	%D%/text_layout.c \
	%D%/text_units.c \
	%D%/tipsy.c \
	%D%/write.c %D%/write.h
