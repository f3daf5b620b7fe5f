if CUDA
libtreefall_a_SOURCES += \
	%D%/clouds.cu \
	%D%/ewald.cu \
	%D%/loops.cu \
	%D%/transform.cu
endif
