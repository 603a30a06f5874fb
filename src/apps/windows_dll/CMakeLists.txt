# relan32.dll or relan64.dll, which games load, and the stand-ins for system DLLs that make a game load them.

relan_module(windows_ipc ../launcher/windows_ipc USES os winsock)
relan_module(windows_dll . USES windows_ipc winsock)
file(GLOB dplay CONFIGURE_DEPENDS dplay/*.cpp)
target_sources(relan_windows_dll PRIVATE ${dplay})
set_source_files_properties(dplay/guids.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# COM's interfaces have no virtual destructor.
target_compile_options(relan_windows_dll PRIVATE -Wno-non-virtual-dtor)

# Only three core files are needed. Linking their modules would load all of that code into each game.
# Clearing LINK_LIBRARIES also keeps the 32-bit build from compiling those modules.
set_target_properties(relan_windows_dll PROPERTIES LINK_LIBRARIES "")
add_library(relan_dll SHARED exports.def $<TARGET_OBJECTS:relan_windows_dll> ../../core/bytes/text.cpp
                             ../../core/winsock/addresses.cpp ../../core/winsock/entries.cpp)
target_include_directories(relan_dll PRIVATE ../.. ${PROJECT_SOURCE_DIR}/include)
target_link_options(relan_dll PRIVATE LINKER:--enable-stdcall-fixup)
math(EXPR bits "8 * ${CMAKE_SIZEOF_VOID_P}")
set_target_properties(relan_dll PROPERTIES PREFIX "" OUTPUT_NAME relan${bits} UNITY_BUILD ${RELAN_UNITY})
relan_windows_resources(relan_dll relan${bits}.dll "relan's network for ${bits}-bit games")

function(add_stand_in name folder)
  add_library(relan_${name} SHARED drop_in/stub.c ${ARGN})
  target_link_libraries(relan_${name} PRIVATE relan_dll)
  set_target_properties(relan_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
endfunction()

if(bits EQUAL 32)
  add_stand_in(dplayx drop-in drop_in/dplayx.def)
  add_stand_in(wsock32 drop-in drop_in/wsock32.def drop_in/wsock32.c)
endif()

# NAME.exports lists the functions of Windows' NAME.dll, each of which the proxy must have.
foreach(name dinput8 version winmm)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS drop_in/${name}.exports)
  file(READ drop_in/${name}.exports functions)
  string(REGEX REPLACE "([^ \n]+)[ \n]" "EXPORT(\\1)\n" macros "${functions}")
  string(REGEX REPLACE "([^ \n]+)[ \n]" "\\1=proxy_\\1\n" lines "${functions}")
  file(GENERATE OUTPUT ${generated}/exports.h CONTENT "${macros}")
  file(GENERATE OUTPUT ${generated}/exports.def CONTENT "EXPORTS\n${lines}")
  add_stand_in(${name} proxies drop_in/proxy.c ${generated}/exports.def)
  target_include_directories(relan_${name} PRIVATE ${generated})
  target_compile_definitions(relan_${name} PRIVATE PROXIED_DLL="${name}")
endforeach()
