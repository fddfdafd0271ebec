cmake_minimum_required(VERSION 3.18)
project(library LANGUAGES CXX CUDA)
find_package(CUDAToolkit REQUIRED)

set(OFFSET 40)
configure_file(lib/settings.h.in settings.h)
add_library(kernels SHARED lib/shift.cu)
target_include_directories(kernels PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(kernels PRIVATE SCALE=3)
set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON)

file(GLOB_RECURSE sources *.cpp)
list(FILTER sources EXCLUDE REGEX CMakeFiles)
add_executable(app ${sources})
target_link_libraries(app PRIVATE kernels CUDA::cudart)

enable_testing()
add_test(NAME shift COMMAND app)
