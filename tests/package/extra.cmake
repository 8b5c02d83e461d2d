# Builds other projects against gpubench. run.sh says what each test does.

set(package_work "${CMAKE_CURRENT_BINARY_DIR}/package projects")  # The space tests quoting.

# The projects get this build's tools and dependencies, so that they need no network.
set(package_options -G "${CMAKE_GENERATOR}" --no-warn-unused-cli -DGPUBENCH_CONDA=OFF)
foreach(variable IN ITEMS CXX_COMPILER CXX_COMPILER_LAUNCHER CUDA_COMPILER CUDA_COMPILER_LAUNCHER)
  list(APPEND package_options "-DCMAKE_${variable}=${CMAKE_${variable}}")
endforeach()
foreach(name IN LISTS gpubench_header_dependencies)
  string(TOUPPER "GPUBENCH_${name}" key)
  if(${key}_FROM_SOURCE)
    list(APPEND package_options "-DFETCHCONTENT_SOURCE_DIR_${key}=${${key}_FROM_SOURCE}")
  else()
    list(APPEND package_options "-D${name}_DIR=${${name}_DIR}")
  endif()
endforeach()

function(add_package_test step title)
  add_test(NAME "package/${title}"
           COMMAND bash "${CMAKE_CURRENT_LIST_DIR}/run.sh" ${step} "${CMAKE_COMMAND}"
                   "${PROJECT_BINARY_DIR}" "${package_work}" ${package_options})
  # The cost starts these long tests first.
  set_tests_properties("package/${title}" PROPERTIES LABELS package COST 60 ${ARGN})
endfunction()

add_package_test(install "the library installs, and its source and prefix can then go"
                 FIXTURES_SETUP installed)
set(toolkit "")
if(GPUBENCH_STRICT)
  set(toolkit ${gpubench_oldest_cuda})
endif()
add_package_test(examples "every example builds when copied out, and with its options"
                 FIXTURES_REQUIRED installed RESOURCE_LOCK gpu ENVIRONMENT "FETCHED_CUDA=${toolkit}" COST 100)
add_package_test(strictness "only a strict build fails on warnings, and without nvCOMP")
add_package_test(siblings "find_package works twice, from sibling folders, with options"
                 FIXTURES_REQUIRED installed)
add_package_test(header_only "main.hpp and pkg-config make a program with nothing of ours to link"
                 FIXTURES_REQUIRED installed)
add_package_test(fetched "FetchContent works from a git URL, with only C++ enabled"
                 FIXTURES_SETUP cloned)
add_package_test(subdirectory "add_subdirectory works, with only CUDA enabled"
                 FIXTURES_REQUIRED cloned)
add_package_test(command "the command installs, and its libraries serve a project that they suit")
