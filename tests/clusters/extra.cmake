# Benchmark programs under real launchers. launch.py says what each test does.

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND AND NOT GPUBENCH_STRICT)
  return()
endif()

function(add_cluster_test launcher title)
  add_test(NAME "clusters/${title}"
           COMMAND Python3::Interpreter "${CMAKE_CURRENT_LIST_DIR}/launch.py" ${launcher}
                   "${PROJECT_BINARY_DIR}")
  set_tests_properties("clusters/${title}" PROPERTIES LABELS clusters TIMEOUT 600)
  if(NOT GPUBENCH_STRICT)
    set_tests_properties("clusters/${title}" PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

add_cluster_test(slurm "the manual's batch script survives a requeue under Slurm, and needs its srun")
add_cluster_test(mpich "each rank of MPICH takes its shard")
