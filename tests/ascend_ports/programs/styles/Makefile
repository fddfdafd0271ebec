NVCC ?= /usr/local/cuda/bin/nvcc
FLAGS = -O2 -arch=sm_80 -Iinclude --extended-lambda -std=c++17

all: twice thrice runtime

runtime: src/runtime.cu
	$(NVCC) $(FLAGS) $< -o $@

twice thrice: %: main.o report.o other-%.o
	$(NVCC) $^ -o $@

main.o: src/main.cu
	$(NVCC) $(FLAGS) -c $< -o $@

report.o: src/report.cpp
	g++ -I/usr/local/cuda/include -c $< -o $@

other-twice.o: src/other.cu
	$(NVCC) $(FLAGS) -DFACTOR=2 -c $< -o $@

other-thrice.o: src/other.cu
	$(NVCC) $(FLAGS) -DFACTOR=3 -c $< -o $@
