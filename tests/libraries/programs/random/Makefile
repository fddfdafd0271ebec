main: main.cu host.cpp
	nvcc -std=c++17 -O2 -o $@ $^ -lcurand
