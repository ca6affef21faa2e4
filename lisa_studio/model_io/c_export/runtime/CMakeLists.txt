# In another project: add_subdirectory(this-folder), then target_link_libraries(your_program lisa_model_exported).
# With -DBUILD_SHARED_LIBS=ON, the model's library is one that the Python file can load.
cmake_minimum_required(VERSION 3.13)
project(lisa_model_exported C)

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_library(lisa_model_exported lisa_model_exported.c
  lisa.c lisa_boxes.c lisa_cascade.c lisa_crops.c lisa_grouping.c lisa_network.c lisa_planes.c lisa_pyramid.c
  lisa_scan.c lisa_verifier.c)
target_include_directories(lisa_model_exported PUBLIC .)
target_compile_features(lisa_model_exported PUBLIC c_std_99)
set_target_properties(lisa_model_exported PROPERTIES POSITION_INDEPENDENT_CODE ON WINDOWS_EXPORT_ALL_SYMBOLS ON)
if(NOT MSVC)
  target_link_libraries(lisa_model_exported PUBLIC m)
endif()

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR AND NOT BUILD_SHARED_LIBS)
  add_executable(example example.c)
  target_link_libraries(example lisa_model_exported)
endif()
