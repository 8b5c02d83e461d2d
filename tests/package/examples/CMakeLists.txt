# Every example, each copied where it has no neighbour. One project, so that they share gpubench::app.
cmake_minimum_required(VERSION 3.25)
project(examples CXX CUDA)

file(GLOB projects "${copies}/*/*/CMakeLists.txt")
foreach(project IN LISTS projects)
  cmake_path(GET project PARENT_PATH folder)
  cmake_path(GET folder FILENAME name)
  add_subdirectory("${folder}" ${name})
endforeach()
