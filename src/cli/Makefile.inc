treefall_SOURCES = \
	%D%/arguments.c \
	%D%/bench.c \
	%D%/bench_steps.c %D%/bench_steps.h \
	%D%/check.c \
	%D%/cli.h \
	%D%/completion.c \
	%D%/console.c %D%/console.h \
	%D%/directives.c %D%/directives.h \
	%D%/export.c \
	%D%/flags.c \
	%D%/info.c %D%/info.h \
	%D%/info_bodies.c \
	%D%/job.c %D%/job.h \
	%D%/main.c \
	%D%/man_page.c \
	%D%/reference.c %D%/reference.h \
	%D%/run.c \
	%D%/runs.c %D%/runs.h \
	%D%/schema.c \
	%D%/slurm.c \
	%D%/stages.c \
	%D%/sweep.c %D%/sweep.h
