# The table of socket cases, on librelan. tests/system also builds it for Windows.

set(CMAKE_C_STANDARD 99)
file(GLOB cases CONFIGURE_DEPENDS *_cases.c)
add_executable(winsock_table ${cases} harness.c on_relan.c sockets.c)
target_link_libraries(winsock_table PRIVATE relan::winsock)

if(CMAKE_SYSTEM_NAME STREQUAL "WASI")
  target_sources(winsock_table PRIVATE main_gasm.c)
  set_target_properties(winsock_table PROPERTIES SUFFIX .wasm)
  relan_gasm_guest(winsock_table)
else()
  target_sources(winsock_table PRIVATE main_native.c)
endif()
