cmake_minimum_required(VERSION 3.25)
project(command CXX)

find_package(gpubench REQUIRED)
add_custom_target(run_command COMMAND gpubench::cli --help)
