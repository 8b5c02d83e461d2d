add_library(mixed_builds_copy OBJECT cuda/programs/mixed_builds.cu)
target_compile_definitions(mixed_builds_copy PRIVATE THE_COPY GPUBENCH_DISABLE_CUPTI)
target_compile_options(mixed_builds_copy PRIVATE -G -O1)
target_link_libraries(mixed_builds_copy PRIVATE gpubench::gpubench)
target_link_libraries(fixture_mixed_builds PRIVATE mixed_builds_copy)
add_test(NAME "cuda/files that are built differently share no measuring code"
         COMMAND fixture_mixed_builds)
