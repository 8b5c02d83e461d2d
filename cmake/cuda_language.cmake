# Enables CUDA for the examples, tests and benchmarks. The library itself needs no nvcc to build.

if(NOT DEFINED ENV{CUDACXX})
  find_program(CMAKE_CUDA_COMPILER nvcc
    HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT
    PATHS ENV CUDA_PATH /usr/local/cuda
    PATH_SUFFIXES bin REQUIRED)
endif()

if(DEFINED CMAKE_CUDA_ARCHITECTURES OR NOT "$ENV{CUDAARCHS}" STREQUAL "")
  enable_language(CUDA)
else()
  enable_language(CUDA)
  # "native" is an error without a GPU. CMake has just looked for one.
  if(CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]")
    set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY VALUE native)
  else()
    set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY VALUE 90)
    message(STATUS "gpubench: no GPU found; building for sm_90 (see CMAKE_CUDA_ARCHITECTURES)")
  endif()
endif()

# For the targets of cuBLAS and the like, which gpubench itself does not hand on.
find_package(CUDAToolkit REQUIRED)
