if CUDA
libtreefall_a_SOURCES += \
	%D%/tensor_sum.cuh \
	%D%/traversal.cuh \
	%D%/walk.cuh \
	%D%/walk_alone.cu \
	%D%/walk_groups.cu \
	%D%/walk_regions.cu \
	%D%/walk_tensor.cu
endif
