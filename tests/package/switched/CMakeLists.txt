# A project that knows only NVBench.
cmake_minimum_required(VERSION 3.25)
project(switched CXX)
set(CMAKE_CXX_STANDARD 17)

include(FetchContent)
FetchContent_Declare(nvbench URL "${CMAKE_CURRENT_SOURCE_DIR}/absent.tar")
FetchContent_MakeAvailable(nvbench)

add_executable(for_nvbench for_nvbench.cpp)
target_link_libraries(for_nvbench PRIVATE nvbench::main nvbench::nvbench)
