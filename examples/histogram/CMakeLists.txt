cmake_minimum_required(VERSION 3.25)
project(histogram LANGUAGES CXX CUDA)

find_package(gpubench REQUIRED)
add_executable(histogram histogram.cu host.cpp main.cpp)
target_link_libraries(histogram PRIVATE gpubench::app)
