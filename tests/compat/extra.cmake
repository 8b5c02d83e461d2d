# Programs that were written for NVBench. Their tests only run them, so they are in Python.

add_executable(nvbench_on_host compat/benchmarks/on_host.cpp)
target_link_libraries(nvbench_on_host PRIVATE gpubench::nvbench)
add_executable(nvbench_on_gpu compat/benchmarks/on_gpu.cu)
target_link_libraries(nvbench_on_gpu PRIVATE gpubench::nvbench_main)
set_target_properties(nvbench_on_host nvbench_on_gpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY programs)

# The same file on the real NVBench, which is in the Python package of requirements.txt.
find_package(CUDAToolkit REQUIRED)
find_program(GPUBENCH_NVBENCH_SCRIPT nvbench-compare-robust)
cmake_path(GET GPUBENCH_NVBENCH_SCRIPT PARENT_PATH scripts)
file(GLOB real "${scripts}/../lib/python*/site-packages/cuda/bench/cu${CUDAToolkit_VERSION_MAJOR}/nvbench")
if(real)
  # It needs the driver's NVML to load, but calls none of it while it sees no GPU.
  file(CONFIGURE OUTPUT no_nvml.cpp CONTENT "")
  add_library(no_nvml SHARED "${CMAKE_CURRENT_BINARY_DIR}/no_nvml.cpp")
  set_target_properties(no_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                                           LIBRARY_OUTPUT_DIRECTORY no_nvml)
  add_executable(real_nvbench_on_host compat/benchmarks/on_host.cpp)
  target_compile_features(real_nvbench_on_host PRIVATE cxx_std_20)
  target_include_directories(real_nvbench_on_host SYSTEM PRIVATE "${real}/include")
  target_link_libraries(real_nvbench_on_host PRIVATE "${real}/lib/libnvbench.so" no_nvml
                                                     CUDA::cudart_static)
  target_link_options(real_nvbench_on_host PRIVATE LINKER:--no-as-needed,--allow-shlib-undefined)
  set_target_properties(real_nvbench_on_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY programs
                                                        EXPORT_COMPILE_COMMANDS OFF)
endif()

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND AND NOT GPUBENCH_STRICT)
  return()
endif()

function(add_compat_test module title)
  add_test(NAME "compat/${title}" COMMAND Python3::Interpreter -B -m unittest -v ${module}
           WORKING_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}")
  set_tests_properties("compat/${title}" PROPERTIES TIMEOUT 600 ${ARGN}
                       ENVIRONMENT "GPUBENCH_BUILD_DIR=${PROJECT_BINARY_DIR}")
endfunction()

set(if_a_tool_lacks "")
if(GPUBENCH_STRICT)
  set(if_a_tool_lacks FAIL_REGULAR_EXPRESSION "skipped 'needs")
endif()
add_compat_test(programs_test "NVBench's benchmarks and flags" LABELS host ${if_a_tool_lacks})
add_compat_test(history_test "NVBench's result files" LABELS host)
add_compat_test(gpu_test "NVBench's benchmarks on a GPU" LABELS gpu RESOURCE_LOCK gpu
                SKIP_REGULAR_EXPRESSION "skipped 'no usable GPU")
