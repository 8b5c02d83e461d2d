# Teaches CMake before 3.25.2 that nvcc can compile C++20.

if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.25.2)
  return()
endif()

set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
set(CMAKE_CUDA20_COMPILE_FEATURES cuda_std_20)
list(APPEND CMAKE_CUDA_COMPILE_FEATURES cuda_std_20)
if(COMMAND gpubench_raise_cuda_standards)
  return()
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.25)

# Only this folder now knows the feature, so gpubench cannot require it. It gives a flag instead,
# which a target's own older standard would override.
function(gpubench_raise_cuda_standards folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(standard TARGET ${target} PROPERTY CUDA_STANDARD)
    get_property(waiting TARGET ${target} PROPERTY LINK_LIBRARIES)
    set(seen "")
    while(waiting AND standard MATCHES "^(03|11|14|17)$")
      list(POP_FRONT waiting library)
      if(library MATCHES "gpubench::" AND NOT library MATCHES "LINK_ONLY")
        set_property(TARGET ${target} PROPERTY CUDA_STANDARD 20)
        break()
      elseif(TARGET "${library}" AND NOT library IN_LIST seen)
        list(APPEND seen ${library})
        get_property(further TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
        list(APPEND waiting ${further})
      endif()
    endwhile()
  endforeach()

  get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(child IN LISTS folders)
    gpubench_raise_cuda_standards("${child}")
  endforeach()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL gpubench_raise_cuda_standards
               "${CMAKE_SOURCE_DIR}")
cmake_policy(POP)
