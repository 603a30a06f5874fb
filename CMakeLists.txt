cmake_minimum_required(VERSION 3.25)
project(relan VERSION 0.1.0 LANGUAGES C CXX)

option(RELAN_TESTS "Build the tests and benchmarks" OFF)
option(RELAN_FUZZ "Link the fuzz targets with libFuzzer (Clang only)" OFF)
option(RELAN_WERROR "Treat compiler warnings as errors" OFF)
set(RELAN_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/Flags.cmake)
add_subdirectory(src)

if(RELAN_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
