# Makes find_package(gpubench) succeed, in this build and after installing.

include(CMakePackageConfigHelpers)

# Within this build the targets already exist, so the package has little to add.
set(version_file "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/gpubench-config-version.cmake")
write_basic_package_version_file("${version_file}" COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
configure_file(cmake/cuda20.cmake "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/gpubench-config.cmake"
               COPYONLY)

if(NOT GPUBENCH_INSTALL)
  return()
endif()

# Not GNUInstallDirs: the command finds its headers and libraries by their place beside it.
set(package_dir lib/cmake/gpubench)
set(data_dir share/gpubench)

# The component "library" is text alone, and installs without building anything.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
install(DIRECTORY include/gpubench DESTINATION include)
install(DIRECTORY src DESTINATION ${data_dir})
install(FILES LICENSE cmake/dependencies.cmake DESTINATION ${data_dir})
install(FILES cmake/gpubench-config.cmake cmake/cuda20.cmake "${version_file}"
        DESTINATION ${package_dir})

# Wherever a dependency came from, the user's project must not have to find it again.
foreach(name IN LISTS gpubench_header_dependencies)
  list(GET gpubench_${name}_include_dirs 0 include_dir)
  set(headers ${gpubench_${name}_headers})
  install(DIRECTORY "${include_dir}/${headers}/"
          DESTINATION ${data_dir}/third_party/${name}/${headers})
endforeach()

set(binaries gpubench_cli gpubench_app gpubench_main)
set_target_properties(${binaries} PROPERTIES EXCLUDE_FROM_ALL OFF)
install(
  TARGETS ${binaries}
  RUNTIME DESTINATION bin COMPONENT command
  ARCHIVE DESTINATION lib/gpubench COMPONENT command)
