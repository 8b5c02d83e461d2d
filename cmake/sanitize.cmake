# GPUBENCH_SANITIZE: AddressSanitizer and UBSan for the command and the host tests.
#
# Users link gpubench::app without them, as `gpubench tune` does, so tests get a second copy of it.

# The checks that are left out would double the time to compile, and most find what crashes anyway.
set(gpubench_sanitizer_flags
    -fsanitize=address,undefined -fno-sanitize=vptr,null,alignment,pointer-overflow,object-size
    -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)

if(GPUBENCH_SANITIZE)
  add_library(gpubench_sanitizer_options OBJECT cmake/sanitizer_options.cpp)
  add_library(gpubench_sanitized_app OBJECT EXCLUDE_FROM_ALL cmake/stubs/app.cpp)
  target_link_libraries(gpubench_sanitized_app PRIVATE gpubench::gpubench)
  target_compile_options(gpubench_sanitized_app PRIVATE -O0 ${gpubench_sanitizer_flags})
endif()

# With APP, the target's gpubench::app is sanitized too, but for its engines.
function(gpubench_sanitize target)
  if(NOT GPUBENCH_SANITIZE)
    return()
  endif()
  target_compile_options(${target} PRIVATE ${gpubench_sanitizer_flags})
  target_link_options(${target} PUBLIC -fsanitize=address,undefined)
  get_target_property(kind ${target} TYPE)
  if(kind STREQUAL "EXECUTABLE")
    target_link_libraries(${target} PRIVATE gpubench_sanitizer_options)
  endif()
  if("APP" IN_LIST ARGN)
    target_link_libraries(${target} PRIVATE gpubench_sanitized_app)
  endif()
endfunction()
