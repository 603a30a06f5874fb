cmake_minimum_required(VERSION 3.25)
project(relan_arena LANGUAGES C)

set(CMAKE_C_STANDARD 99)

if(NOT TARGET relan::relan)
  find_package(relan CONFIG REQUIRED)
endif()

add_executable(arena game.c pilot.c table.c vector.c)
target_link_libraries(arena PRIVATE relan::relan)

if(CMAKE_SYSTEM_NAME STREQUAL "WASI")
  target_sources(arena PRIVATE main_gasm.c view.c)
  set_target_properties(arena PROPERTIES SUFFIX .wasm)
  relan_gasm_guest(arena NO_THREADS)
else()
  target_sources(arena PRIVATE main_native.c)
endif()
