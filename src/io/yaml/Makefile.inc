libtreefall_a_SOURCES += \
	%D%/document.c %D%/document.h \
	%D%/yaml.c \
	%D%/yaml_file.c
