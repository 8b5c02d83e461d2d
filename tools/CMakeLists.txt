# The gpubench command. All but its main() is a library, which the tests link too.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources "${CMAKE_CURRENT_SOURCE_DIR}/main.cpp")

# `#include "page.css.inc"` yields page.css as a string literal.
file(GLOB_RECURSE assets CONFIGURE_DEPENDS *.html *.css *.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
foreach(asset IN LISTS assets)
  cmake_path(GET asset FILENAME name)
  file(READ "${asset}" text)
  file(CONFIGURE OUTPUT "assets/${name}.inc" CONTENT "R\"gpubench(@text@)gpubench\"\n" @ONLY)
endforeach()

# Higher levels take much longer over JSON and command-line code, and gain it little.
add_compile_options("$<$<NOT:$<CONFIG:Debug>>:-O1>")

add_library(gpubench_tools STATIC EXCLUDE_FROM_ALL ${sources})
target_include_directories(gpubench_tools PUBLIC . "${CMAKE_CURRENT_BINARY_DIR}/assets")
target_link_libraries(gpubench_tools PUBLIC gpubench::gpubench)

# In a build folder, `gpubench tune` compiles with the checkout's headers.
file(RELATIVE_PATH checkout "${PROJECT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}")
set_source_files_properties(shared/toolchain.cpp PROPERTIES COMPILE_DEFINITIONS
                                                          "GPUBENCH_CHECKOUT=\"${checkout}\"")

add_executable(gpubench_cli main.cpp)
add_executable(gpubench::cli ALIAS gpubench_cli)
target_link_libraries(gpubench_cli PRIVATE gpubench_tools)
add_dependencies(gpubench_cli gpubench_main) # `gpubench tune` links it.
set_target_properties(gpubench_cli PROPERTIES OUTPUT_NAME gpubench
                                              RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(gpubench_cli PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
