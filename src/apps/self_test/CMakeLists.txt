# relan-test32.exe or relan-test64.exe, which "relan doctor" starts as a game. Like a game, it links no relan code.

add_executable(relan_self_test self_test.c)
target_link_libraries(relan_self_test PRIVATE iphlpapi ole32 ws2_32)
# Windows' own headers mix signed and unsigned types.
target_compile_options(relan_self_test PRIVATE -Wno-conversion -Wno-sign-conversion -Wno-pedantic)
math(EXPR bits "8 * ${CMAKE_SIZEOF_VOID_P}")
set_target_properties(relan_self_test PROPERTIES OUTPUT_NAME relan-test${bits})
relan_windows_resources(relan_self_test relan-test${bits}.exe "relan's self-test")
