if CUDA
libtreefall_a_SOURCES += \
	%D%/list_near_fields.cu \
	%D%/parts.cuh \
	%D%/plain_walk.cuh \
	%D%/records.cuh \
	%D%/sum_near_fields.cu \
	%D%/tensor_sum.cuh \
	%D%/traversal.cuh \
	%D%/walk.cuh \
	%D%/walk_alone.cu \
	%D%/walk_groups.cu \
	%D%/walk_regions.cu
endif
