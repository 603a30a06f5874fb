# Small C programs that link librelan as a ported game would. tests/system runs them.

set(CMAKE_C_STANDARD 99)

if(CMAKE_SYSTEM_NAME STREQUAL "WASI")
  foreach(name empty_guest polling_guest schedules)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE relan::winsock)
    set_target_properties(${name} PROPERTIES SUFFIX .wasm)
    relan_gasm_guest(${name} NO_THREADS)
  endforeach()
else()
  foreach(name hasty mesh schedules session_peer)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE relan::winsock)
  endforeach()
endif()
