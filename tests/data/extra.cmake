target_compile_options(fixture_fast_math PRIVATE -O3 --use_fast_math -Xcompiler=-ffast-math)
target_link_options(fixture_fast_math PRIVATE -ffast-math)

list(GET CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES 0 cuda_headers)
target_compile_definitions(test_data PRIVATE "CUDA_HEADERS=\"${cuda_headers}\"")
