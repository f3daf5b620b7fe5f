libtreefall_a_SOURCES += \
	%D%/direct.h \
	%D%/frame.h \
	%D%/interactions.h \
	%D%/let.h \
	%D%/mac.h \
	%D%/scale.h \
	%D%/screening.h \
	%D%/softening.h \
	%D%/walk.h
