libtreefall_a_SOURCES += \
	%D%/accuracy.c %D%/accuracy.h \
	%D%/direct.c %D%/direct.h \
	%D%/direct_remote.c \
	%D%/error_sample.c %D%/error_sample.h \
	%D%/estimates.c \
	%D%/gravity.c %D%/gravity.h \
	%D%/let.c %D%/let.h \
	%D%/let_boxes.c \
	%D%/let_merge.c \
	%D%/periodic.c %D%/periodic.h \
	%D%/solver.c %D%/solver.h \
	%D%/walk.c %D%/walk.h
