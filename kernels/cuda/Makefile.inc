if CUDA
libtreefall_a_SOURCES += \
	%D%/all_pairs.cu \
	%D%/analysis.cu \
	%D%/bound.cu \
	%D%/device.cu %D%/device.cuh \
	%D%/direct.cu \
	%D%/direct_float.cuh \
	%D%/domain.cu \
	%D%/gather.cu \
	%D%/groups.cu \
	%D%/grow.cuh \
	%D%/grow_32.cu \
	%D%/grow_64.cu \
	%D%/keys.cu \
	%D%/let.cu \
	%D%/moments.cu \
	%D%/motion.cu \
	%D%/select.cu \
	%D%/sort.cu \
	%D%/split.cu \
	%D%/vegetation_sums.cu
else
libtreefall_a_SOURCES += %D%/absent.c
endif
