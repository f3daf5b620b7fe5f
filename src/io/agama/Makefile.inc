libtreefall_a_SOURCES += \
	%D%/agama.h \
	%D%/expansions.c \
	%D%/ini.c %D%/ini.h \
	%D%/modifiers.c \
	%D%/reader.h \
	%D%/sections.c
