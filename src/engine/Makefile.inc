libtreefall_a_SOURCES += \
	%D%/checkpoint.c %D%/checkpoint.h \
	%D%/checkpoint_format.c %D%/checkpoint_format.h \
	%D%/clock.c %D%/clock.h \
	%D%/clock_internal.h \
	%D%/directory.c %D%/directory.h \
	%D%/execute.c %D%/execute.h \
	%D%/inputs.c %D%/inputs.h \
	%D%/ledger.c %D%/ledger.h \
	%D%/lock.c %D%/lock.h \
	%D%/outputs.c %D%/outputs.h \
	%D%/plan.c %D%/plan.h \
	%D%/plan_time.c %D%/plan_time.h \
	%D%/resume.c %D%/resume.h \
	%D%/resume_check.c %D%/resume_check.h \
	%D%/run.c %D%/run.h \
	%D%/scale_clock.c \
	%D%/sequence.c %D%/sequence.h \
	%D%/stop.c %D%/stop.h \
	%D%/writer.c %D%/writer.h
