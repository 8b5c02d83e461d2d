find_package(gpubench REQUIRED)

add_executable(second second.cpp)
target_link_libraries(second PRIVATE gpubench::gpubench)
