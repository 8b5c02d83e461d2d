# The Python package, built from this build's libraries and tested by pytest.

option(GPUBENCH_TEST_PYTHON "Build and test the Python package, with tools from pip" ON)
if(NOT GPUBENCH_TEST_PYTHON)
  return()
endif()

# What the interpreter lacks goes into the build folder, so the GPU tests see its frameworks.
set(python_tools "${PROJECT_BINARY_DIR}/_deps/python")
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
set(python "${CMAKE_COMMAND}" -E env --modify "PYTHONPATH=path_list_append:${python_tools}"
           "${Python_EXECUTABLE}")
execute_process(
  COMMAND ${python} -c "import importlib.util as u, sys; print(*(m for m in sys.argv[1:] if not u.find_spec(m)), sep=';', end='')"
          nanobind pytest numpy pandas yaml
  OUTPUT_VARIABLE missing RESULT_VARIABLE failed ERROR_QUIET)
list(TRANSFORM missing REPLACE "^yaml$" PyYAML)
if(Python_FOUND AND missing AND NOT FETCHCONTENT_FULLY_DISCONNECTED)
  message(STATUS "gpubench: getting ${missing} with pip")
  execute_process(COMMAND ${python} -m pip install --quiet --no-compile --retries 0 --upgrade
                          --disable-pip-version-check --target "${python_tools}" ${missing}
                  RESULT_VARIABLE failed ERROR_VARIABLE log)
elseif(missing)
  set(failed 1)
endif()
if(failed OR NOT Python_FOUND)
  set(level STATUS)
  if(GPUBENCH_STRICT)
    set(level FATAL_ERROR)
  endif()
  message(${level} "gpubench: the Python package cannot be tested without Python 3.10, its headers "
                   "and pip; -DGPUBENCH_TEST_PYTHON=OFF does not try\n${log}")
  return()
endif()

execute_process(COMMAND ${python} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
add_subdirectory(../python ../python)

function(add_python_test title file)
  add_test(NAME "python/${title}" COMMAND ${python} -m pytest -q -rs -p no:cacheprovider
                                          "${CMAKE_CURRENT_LIST_DIR}/${file}")
  set_tests_properties("python/${title}" PROPERTIES TIMEOUT 600 ${ARGN}
                       ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endfunction()

function(add_python_gpu_test title file)
  add_python_test("${title}" ${file} LABELS gpu RESOURCE_LOCK gpu
                  SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endfunction()

add_python_test("plain calls" test_calls.py LABELS host)
add_python_test("scripts as programs" test_programs.py LABELS host)
add_python_test("judge" test_judge.py LABELS host)
add_python_test("pytest plugin" test_plugin.py LABELS host)
add_python_gpu_test("judge with torch" test_judge_gpu.py)
add_python_test("ranks on the host" test_ranks.py::TestOnHost LABELS clusters RUN_SERIAL ON)
add_python_gpu_test("ranks of torch on the GPU" test_ranks.py::TestOnGpu)
add_python_test("adapters for autotuners" test_tuners.py LABELS host)
add_python_test("CTest, JUnit and the workflow" test_ci.py LABELS host)
add_python_gpu_test("bodies of torch, Triton and CuPy" test_gpu.py)
add_python_gpu_test("do_bench and autotuners" test_do_bench_gpu.py)
