libtreefall_a_SOURCES += \
	%D%/assignment.h \
	%D%/friends.h \
	%D%/long_range.h \
	%D%/mesh.h \
	%D%/perturbations.h \
	%D%/poisson.h
