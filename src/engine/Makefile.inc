libtreefall_a_SOURCES += \
	%D%/checkpoint.c %D%/checkpoint.h \
	%D%/clock.c %D%/clock.h \
	%D%/directory.c %D%/directory.h \
	%D%/inputs.c \
	%D%/ledger.c %D%/ledger.h \
	%D%/lock.c %D%/lock.h \
	%D%/outputs.c \
	%D%/plan.c \
	%D%/resume.c \
	%D%/resume_check.c \
	%D%/run.c %D%/run.h \
	%D%/sequence.c %D%/sequence.h \
	%D%/stop.c %D%/stop.h \
	%D%/writer.c %D%/writer.h
