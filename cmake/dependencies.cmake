# Finds gpubench's dependencies, and gets the missing ones from conda-forge or from their sources.
#
# All but Catch2 are used as headers alone, however they were packaged, so that programs load no
# library of theirs. Each such dependency ends as a variable, gpubench_<name>_include_dirs.

set(gpubench_header_dependencies fmt nlohmann_json tomlplusplus CLI11)

set(gpubench_oldest_cuda 12.4)

macro(gpubench_declare name oldest headers conda_spec repository tag)
  set(gpubench_${name}_oldest ${oldest})
  set(gpubench_${name}_headers ${headers})
  set(gpubench_${name}_conda_spec ${conda_spec})
  set(gpubench_${name}_git GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag})
endmacro()

gpubench_declare(fmt 9.1 fmt fmt=12.1.0 fmtlib/fmt 12.1.0)
gpubench_declare(nlohmann_json 3.11 nlohmann nlohmann_json=3.12.0 nlohmann/json v3.11.3)
gpubench_declare(tomlplusplus 3.3 toml++ tomlplusplus=3.3.0 marzer/tomlplusplus v3.3.0)
gpubench_declare(CLI11 2.1 CLI cli11=2.7.2 CLIUtils/CLI11 v2.7.2)
# conda-forge's later builds of Catch2 need a newer libstdc++ than g++ 12 has.
gpubench_declare(Catch2 3.4 catch2 catch2=3.5.4 catchorg/Catch2 v3.5.4)

# Sets gpubench_<name>_include_dirs from the project's own target or an installed package, if any.
# Further arguments go to find_package.
macro(gpubench_find_installed name)
  if(NOT TARGET ${name}::${name})
    find_package(${name} ${gpubench_${name}_oldest} CONFIG QUIET ${ARGN})
  endif()
  if(TARGET ${name}::${name})
    get_target_property(gpubench_${name}_include_dirs ${name}::${name}
                        INTERFACE_INCLUDE_DIRECTORIES)
  endif()
endmacro()

# Installs conda-forge packages in `prefix`, if it can. Their dependencies are left out, so that
# conda's libstdc++ never lands on a program's library path.
function(gpubench_conda_install prefix)
  find_program(GPUBENCH_CONDA NAMES micromamba mamba conda DOC "Gets missing packages, or OFF")
  if(NOT GPUBENCH_CONDA OR FETCHCONTENT_FULLY_DISCONNECTED)
    return()
  endif()
  set(verb create)
  if(EXISTS "${prefix}/conda-meta")
    set(verb install)
  endif()
  list(JOIN ARGN " " packages)
  message(STATUS "gpubench: getting ${packages} from conda-forge")
  execute_process(
    COMMAND "${GPUBENCH_CONDA}" ${verb} --yes --quiet --no-deps --prefix "${prefix}"
            --override-channels --channel conda-forge ${ARGN}
    RESULT_VARIABLE status
    OUTPUT_VARIABLE log
    ERROR_VARIABLE log)
  if(NOT status EQUAL 0)
    message(STATUS "gpubench: ${GPUBENCH_CONDA} failed (${status}); going on without it\n${log}")
  endif()
endfunction()

function(gpubench_get_dependencies)
  set(conda_prefix "${PROJECT_BINARY_DIR}/_deps/conda")
  set(missing "")
  set(conda_specs "")
  foreach(name IN LISTS ARGN)
    string(TOUPPER "GPUBENCH_${name}" key)
    if(NOT FETCHCONTENT_SOURCE_DIR_${key} AND NOT ${key}_FROM_SOURCE)
      gpubench_find_installed(${name} PATHS "${conda_prefix}")
      if(NOT gpubench_${name}_include_dirs)
        list(APPEND missing ${name})
        list(APPEND conda_specs ${gpubench_${name}_conda_spec})
      endif()
    endif()
  endforeach()

  if(missing)
    gpubench_conda_install("${conda_prefix}" ${conda_specs})
  endif()
  foreach(name IN LISTS missing)
    gpubench_find_installed(${name} PATHS "${conda_prefix}")
  endforeach()

  foreach(name IN LISTS ARGN)
    if(NOT gpubench_${name}_include_dirs)
      gpubench_fetch_source(${name})
    endif()
    set(gpubench_${name}_include_dirs "${gpubench_${name}_include_dirs}" PARENT_SCOPE)
  endforeach()
endfunction()

# The content's name has a prefix and its CMake project is not added, so that it cannot stand in
# the way of a parent project that fetches the same library.
function(gpubench_fetch_source name)
  include(FetchContent)
  string(TOLOWER "gpubench_${name}" content)
  string(TOUPPER "${content}" key)
  if(name IN_LIST gpubench_header_dependencies)
    set(headers_only SOURCE_SUBDIR none)
  endif()
  message(STATUS "gpubench: using ${name} from source")
  FetchContent_Declare(${content} ${gpubench_${name}_git} GIT_SHALLOW ON SYSTEM ${headers_only})
  FetchContent_MakeAvailable(${content})
  set(gpubench_${name}_include_dirs "${${content}_SOURCE_DIR}/include" PARENT_SCOPE)
  set(${key}_FROM_SOURCE "${${content}_SOURCE_DIR}" CACHE INTERNAL "Spares later searches")
endfunction()
