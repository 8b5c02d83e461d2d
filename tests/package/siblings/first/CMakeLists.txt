find_package(gpubench 0.1 REQUIRED)
find_package(gpubench REQUIRED)

add_executable(first first.cu)
target_link_libraries(first PRIVATE gpubench::gpubench)
set_target_properties(first PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
