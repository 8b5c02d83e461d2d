# Drops the build type's host optimisation and NDEBUG in this folder, for code whose speed to build
# matters more than its speed to run. nvcc still optimises device code.

string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
foreach(flags IN ITEMS CMAKE_CXX_FLAGS_${build_type} CMAKE_CUDA_FLAGS_${build_type})
  string(REGEX REPLACE "-O[0-9s]|-DNDEBUG" "" ${flags} "${${flags}}")
endforeach()
