all: main kernels.ptx kernels.fatbin
main: main.cpp
	nvcc -o $@ $< -lcuda -lnvrtc
kernels.ptx: kernels.cu
	nvcc -arch=sm_90 -ptx $<
kernels.fatbin: kernels.cu
	nvcc -arch=sm_90 -fatbin -o $@ $<
