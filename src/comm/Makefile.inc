libtreefall_a_SOURCES += \
	%D%/comm.c %D%/comm.h \
	%D%/launch.c \
	%D%/splitters.c %D%/splitters.h
if MPI
libtreefall_a_SOURCES += %D%/mpi.c
endif
