# Programs that test how a game gets into the room.

# Imports WinSock 1 by ordinal, as Microsoft's linker does.
set(ordinals "LIBRARY wsock32.dll\nEXPORTS\nWSAStartup@8 @115 NONAME\ngethostname@8 @57 NONAME
gethostbyname@4 @52 NONAME\ninet_ntoa@4 @11 NONAME\nsocket@12 @23 NONAME\nsetsockopt@20 @21 NONAME
htons@4 @9 NONAME\nsendto@24 @20 NONAME\nrecv@16 @16 NONAME\n")
if(CMAKE_SIZEOF_VOID_P EQUAL 8)
  string(REGEX REPLACE "@[0-9]+ @" " @" ordinals ${ordinals})
endif()
file(GENERATE OUTPUT ordinals.def CONTENT ${ordinals})
add_custom_command(OUTPUT ordinals.a COMMAND ${CMAKE_DLLTOOL} -k -d ordinals.def -l ordinals.a
                   DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/ordinals.def)
add_executable(game game.c ordinals.a)
target_link_libraries(game PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/ordinals.a)
target_link_options(game PRIVATE -municode)

add_library(plugin SHARED plugin.c)
set_target_properties(plugin PROPERTIES PREFIX "")
target_link_libraries(plugin PRIVATE ws2_32)

add_library(overlay SHARED overlay.c)
set_target_properties(overlay PROPERTIES PREFIX "")

# modern.exe imports no DLL that relan has a stand-in for, and each of the others imports one.
add_library(modern_main OBJECT modern.c modern_starts.c)
foreach(dll "" _dinput8 _version _winmm)
  add_executable(modern${dll} modern_library.c)
  target_compile_definitions(modern${dll} PRIVATE USES${dll})
  target_link_libraries(modern${dll} PRIVATE modern_main ws2_32 dinput8 dxguid version winmm)
endforeach()
