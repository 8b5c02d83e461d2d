cmake_minimum_required(VERSION 3.25)
project(run_length_encode LANGUAGES CXX CUDA)

option(RUN_LENGTH_ENCODE_ALL_TYPES "Build all eight key types" OFF)
option(RUN_LENGTH_ENCODE_GRID "Build up to 48 configurations to rank against the default" OFF)

find_package(gpubench REQUIRED)
add_executable(run_length_encode run_length_encode.cu host.cpp)
target_link_libraries(run_length_encode PRIVATE gpubench::main)
foreach(option RUN_LENGTH_ENCODE_ALL_TYPES RUN_LENGTH_ENCODE_GRID)
  if(${option})
    target_compile_definitions(run_length_encode PRIVATE ${option})
  endif()
endforeach()
