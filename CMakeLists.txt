cmake_minimum_required(VERSION 3.21)
project(rgbd_face_landmarks)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)

# rosidl exports numpy's include path. CMake refuses that when the environment lies inside this folder.
set(bindings ${PROJECT_NAME}__rosidl_generator_py)
if(TARGET ${bindings})
  get_property(includes TARGET ${bindings} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  set_property(TARGET ${bindings} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${includes}>")
endif()

# The code joins the generated messages in one Python package. ament_python_install_package cannot do this:
# rosidl has already taken its target's name.
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
# rosidl's own __init__.py is empty, and CMake takes two files of the same second to be the same.
install(CODE "file(COPY_FILE
  \"${CMAKE_CURRENT_SOURCE_DIR}/${PROJECT_NAME}/__init__.py\"
  \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/__init__.py\" ONLY_IF_DIFFERENT)")

file(GLOB programs CONFIGURE_DEPENDS scripts/* examples/*.py)
list(FILTER programs EXCLUDE REGEX "/(rgbd-faces|__pycache__)$")
install(PROGRAMS ${programs} DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/rgbd-faces DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
