cmake_minimum_required(VERSION 3.25)
project(reduce_by_key LANGUAGES CXX CUDA)

option(REDUCE_BY_KEY_ALL_TYPES "Build all 40 pairs of key and value types" OFF)
set(REDUCE_BY_KEY_WINNERS "" CACHE FILEPATH "A winners.hpp from gpubench tune, to build with")

find_package(gpubench REQUIRED)
add_executable(reduce_by_key reduce_by_key.cu host.cpp)
target_link_libraries(reduce_by_key PRIVATE gpubench::main)
if(REDUCE_BY_KEY_ALL_TYPES)
  target_compile_definitions(reduce_by_key PRIVATE REDUCE_BY_KEY_ALL_TYPES)
endif()
if(REDUCE_BY_KEY_WINNERS)
  target_compile_definitions(reduce_by_key
                             PRIVATE "REDUCE_BY_KEY_WINNERS=\"${REDUCE_BY_KEY_WINNERS}\"")
endif()
