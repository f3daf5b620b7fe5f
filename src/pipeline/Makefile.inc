libtreefall_a_SOURCES += \
	%D%/options.c %D%/options.h \
	%D%/options_help.c \
	%D%/options_internal.h \
	%D%/options_lists.c \
	%D%/options_value.c \
	%D%/order.c \
	%D%/override.c \
	%D%/pipeline.c %D%/pipeline.h \
	%D%/resolved.c \
	%D%/stage.h \
	%D%/stage_list.c
