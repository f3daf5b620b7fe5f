libtreefall_a_SOURCES += \
	%D%/analysis.h \
	%D%/analysis_data.h \
	%D%/direct.h \
	%D%/domain.h \
	%D%/estimates.h \
	%D%/frame.h \
	%D%/gather.h \
	%D%/interactions.h \
	%D%/keys.h \
	%D%/let.h \
	%D%/mac.h \
	%D%/moments.h \
	%D%/motion.h \
	%D%/nbody_data.h \
	%D%/nbody_kernels.h \
	%D%/portable.h \
	%D%/potential.h \
	%D%/sharing_kernels.h \
	%D%/simd.h \
	%D%/softening.h \
	%D%/split.h \
	%D%/vegetation.h \
	%D%/vegetation_step.h \
	%D%/vegetation_sums.h
