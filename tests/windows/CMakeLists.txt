# Programs for tests/system to run under Wine. They use MinGW's headers and link no relan code.

set(CMAKE_C_STANDARD 99)
# Windows' own headers mix signed and unsigned types.
add_compile_options(-Wno-conversion -Wno-sign-conversion -Wno-pedantic)

file(GLOB cases CONFIGURE_DEPENDS *_cases.c ../winsock/*_cases.c)
add_executable(table ${cases} ../winsock/harness.c ../winsock/on_windows.c ../winsock/sockets.c)
target_include_directories(table PRIVATE ../winsock)
target_link_libraries(table PRIVATE ws2_32 mswsock iphlpapi)

add_executable(socket_heir socket_heir.c)
target_link_libraries(socket_heir PRIVATE ws2_32)
add_executable(ipx_peer ipx_peer.c)
target_link_libraries(ipx_peer PRIVATE wsock32)
add_executable(bench_udp ${PROJECT_SOURCE_DIR}/bench/udp_windows.c)
target_link_libraries(bench_udp PRIVATE ws2_32)

add_subdirectory(dplay)
add_subdirectory(launch)
add_subdirectory(system)
