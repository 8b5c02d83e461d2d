# Compiles each ```cpp block of README.md and docs/ as a file of its own: with nvcc, unless its
# first line is "// host".

include(../cmake/unoptimised.cmake)

# Appends a source file to `sources` for each block in `page`. The text is never made a list,
# because code is full of semicolons and brackets.
function(extract_code page)
  cmake_path(GET page STEM name)
  file(READ "${page}" rest)
  set(line 1)
  set(count 0)
  while(rest MATCHES "(^|\n) *```cpp *\r?\n(.*)")
    set(tail "${CMAKE_MATCH_2}")
    string(LENGTH "${rest}" rest_length)
    string(LENGTH "${tail}" tail_length)
    math(EXPR skipped_length "${rest_length} - ${tail_length}")
    string(SUBSTRING "${rest}" 0 ${skipped_length} skipped)
    string(REGEX MATCHALL "\n" newlines "${skipped}")
    list(LENGTH newlines skipped_lines)
    math(EXPR line "${line} + ${skipped_lines}")
    math(EXPR count "${count} + 1")

    string(FIND "${tail}" "```" code_length)
    string(SUBSTRING "${tail}" 0 ${code_length} code)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}_${count}.cu")
    if(code MATCHES "^ *// host *\r?\n")
      cmake_path(REPLACE_EXTENSION source cpp)
    endif()
    file(CONFIGURE OUTPUT "${source}" CONTENT "#line @line@ \"@page@\"\n@code@" @ONLY)
    list(APPEND sources "${source}")
    set(rest "${tail}")
  endwhile()
  set(sources ${sources} PARENT_SCOPE)
endfunction()

file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" *.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
set(sources "")
foreach(page IN LISTS pages)
  extract_code("${page}")
endforeach()

if(sources)
  add_library(docs_code OBJECT ${sources})
  target_link_libraries(docs_code PRIVATE gpubench::gpubench)
endif()
