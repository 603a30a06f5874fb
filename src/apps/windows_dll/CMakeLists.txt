# relan32.dll or relan64.dll, which games load, and the 32-bit stand-ins for dplayx.dll and wsock32.dll.

relan_module(windows_ipc ../launcher/windows_ipc USES os)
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

if(bits EQUAL 32)
  foreach(name dplayx wsock32)
    add_library(relan_${name} SHARED drop_in/stub.c drop_in/${name}.def)
    target_link_libraries(relan_${name} PRIVATE relan_dll)
    set_target_properties(relan_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/drop-in)
  endforeach()
endif()
