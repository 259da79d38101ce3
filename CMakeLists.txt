# The ROS 2 package. pip builds it as for any other user, and this puts the result where ament looks.
cmake_minimum_required(VERSION 3.16)
project(nearmark NONE)
find_package(ament_cmake_core REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

set(NEARMARK_WHEEL "${PROJECT_SOURCE_DIR}" CACHE STRING "A built wheel to install, on a machine without Rust")
set(staged "${PROJECT_BINARY_DIR}/staged")
add_custom_target(wheel ALL
  COMMAND "${CMAKE_COMMAND}" -E remove_directory "${staged}"
  COMMAND "${CMAKE_COMMAND}" -E env "CARGO_TARGET_DIR=${PROJECT_BINARY_DIR}/cargo"
    "${Python3_EXECUTABLE}" -m pip install --quiet --disable-pip-version-check --no-deps --target "${staged}" "${NEARMARK_WHEEL}"
  VERBATIM)

set(modules "lib/python${Python3_VERSION_MAJOR}.${Python3_VERSION_MINOR}/site-packages")
install(DIRECTORY "${staged}/nearmark" DESTINATION "${modules}")
install(PROGRAMS "${staged}/bin/nearmark" "${staged}/bin/nearmark-node" DESTINATION bin)
install(PROGRAMS "${staged}/bin/nearmark-node" DESTINATION lib/nearmark)
install(FILES python/nearmark/node_launch.py DESTINATION share/nearmark/launch)

file(WRITE "${PROJECT_BINARY_DIR}/modules.dsv" "prepend-non-duplicate;PYTHONPATH;${modules}\n")
ament_environment_hooks("${PROJECT_BINARY_DIR}/modules.dsv")
ament_package()
