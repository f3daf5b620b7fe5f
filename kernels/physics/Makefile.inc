libtreefall_a_SOURCES += \
	%D%/analysis.h \
	%D%/body.h \
	%D%/box.h \
	%D%/cell_motions.h \
	%D%/comoving.h \
	%D%/convert.h \
	%D%/core.h \
	%D%/corrections.h \
	%D%/domain.h \
	%D%/gather.h \
	%D%/kernels.def %D%/kernels.h \
	%D%/keys.h \
	%D%/levels.h \
	%D%/moments.h \
	%D%/motion.h \
	%D%/portable.h \
	%D%/prediction.h \
	%D%/random.h \
	%D%/simd.h \
	%D%/split.h \
	%D%/tree.h \
	%D%/vegetation.h \
	%D%/vegetation_step.h
