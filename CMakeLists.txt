cmake_minimum_required(VERSION 3.21)
project(rgbd_face_landmarks)

option(COMPILE_KERNELS "Compile for this processor now, so that the first start is quick" ON)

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

file(GLOB programs CONFIGURE_DEPENDS scripts/* examples/*.py)
list(FILTER programs EXCLUDE REGEX "/(rgbd-faces|__pycache__)$")
install(PROGRAMS ${programs} DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/rgbd-faces DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

if(BUILD_TESTING)
  file(GLOB tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/test CONFIGURE_DEPENDS test/*/test_*.py)
  list(TRANSFORM tests REPLACE "/.*" "")
  list(REMOVE_DUPLICATES tests)
  foreach(folder ${tests})
    # Run from the build folder, as the sources would hide the installed messages. ROS's own pytest plugins do not
    # load in a current pytest.
    set(results ${AMENT_TEST_RESULTS_DIR}/${PROJECT_NAME}/${folder}.xunit.xml)
    ament_add_test(${folder}
      COMMAND ${Python3_EXECUTABLE} -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/test/${folder}
        -p no:cacheprovider --junit-xml=${results}
      RESULT_FILE ${results} WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} TIMEOUT 1800
      ENV PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)
  endforeach()
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()

# The code joins the generated messages in one Python package. ament_python_install_package cannot do this:
# rosidl has already taken its target's name. It comes last because, from Lyrical on, ament_package() installs
# rosidl's files.
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE PATTERN compiled EXCLUDE)
# rosidl's own __init__.py is empty, and CMake takes two files of the same second to be the same.
install(CODE "file(COPY_FILE
  \"${CMAKE_CURRENT_SOURCE_DIR}/${PROJECT_NAME}/__init__.py\"
  \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/__init__.py\" ONLY_IF_DIFFERENT)")

# Machine code serves only the processor that it was made on, so not a cross build, nor a package (DESTDIR).
if(COMPILE_KERNELS AND NOT CMAKE_CROSSCOMPILING)
  install(CODE "set(python \"${Python3_EXECUTABLE}\")\nset(site_packages \"${PYTHON_INSTALL_DIR}\")")
  install(CODE [[
    if("$ENV{DESTDIR}" STREQUAL "")
      execute_process(COMMAND "${python}" -m rgbd_face_landmarks.cli compile
        WORKING_DIRECTORY "${CMAKE_INSTALL_PREFIX}/${site_packages}" TIMEOUT 900
        RESULT_VARIABLE status OUTPUT_VARIABLE said ERROR_VARIABLE said)
      if(NOT status EQUAL 0)
        string(STRIP "${status}\n${said}" said)
        string(REGEX MATCH "[^\n]*$" cause "${said}")
        message(WARNING "The kernels were not compiled, so the first start will be slow: ${cause}")
      endif()
    endif()]])
endif()
