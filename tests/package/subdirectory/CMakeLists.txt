cmake_minimum_required(VERSION 3.25)
project(subdirectory CUDA)

set(CMAKE_CUDA_STANDARD 17)
add_subdirectory("${checkout}" gpubench)
find_package(gpubench 0.1 REQUIRED)

add_executable(cuda_benchmark cuda_benchmark.cu)
target_link_libraries(cuda_benchmark PRIVATE gpubench::main)
