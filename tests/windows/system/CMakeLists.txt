# Programs that play the parts of Windows around relan.exe.

add_library(fake_firewall SHARED fake_firewall.c)
set_target_properties(fake_firewall PROPERTIES PREFIX "")
target_link_options(fake_firewall PRIVATE LINKER:--kill-at)

add_executable(neighbours neighbours.c)
target_link_libraries(neighbours PRIVATE iphlpapi ws2_32)

add_executable(end_relan end_relan.c)
