# Stands in for NVBench's source: it defines nvbench::nvbench and nvbench::main, on gpubench.
#
#   cmake -DCPM_nvbench_SOURCE=<this folder>
#   cmake -DFETCHCONTENT_SOURCE_DIR_NVBENCH=<this folder>
cmake_minimum_required(VERSION 3.25)

if(TARGET gpubench::nvbench)
  # The project has gpubench already.
elseif(EXISTS "${CMAKE_CURRENT_LIST_DIR}/../gpubench-config.cmake") # A checkout.
  add_subdirectory(../.. gpubench EXCLUDE_FROM_ALL)
else()
  find_package(gpubench REQUIRED PATHS "${CMAKE_CURRENT_LIST_DIR}/../../.." NO_DEFAULT_PATH)
endif()

add_library(nvbench::nvbench INTERFACE IMPORTED GLOBAL)
add_library(nvbench::main INTERFACE IMPORTED GLOBAL)
target_link_libraries(nvbench::nvbench INTERFACE gpubench::nvbench)
target_link_libraries(nvbench::main INTERFACE gpubench::nvbench_main)
