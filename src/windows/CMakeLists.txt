# relan.exe, which is 64-bit, and the DLL for games of either width. The drop-in DLLs are 32-bit.

math(EXPR bits "8 * ${CMAKE_SIZEOF_VOID_P}")
add_library(relan_dll SHARED
  dll/adapters.cpp dll/addresses.cpp dll/call.cpp dll/events.cpp dll/extensions.cpp dll/lacking.cpp dll/main.cpp
  dll/names.cpp dll/overlapped.cpp dll/processes.cpp dll/protocols.cpp dll/redirect.cpp dll/sockets.cpp
  dll/transfers.cpp dll/dplay/creation.cpp dll/dplay/entries.cpp dll/dplay/guids.cpp dll/dplay/lobby.cpp
  dll/dplay/messages.cpp dll/dplay/object.cpp dll/dplay/peer.cpp dll/dplay/sessions.cpp dll/exports.def
  ../winsock/addresses.cpp ../winsock/entries.cpp ../wire/text.cpp)
target_include_directories(relan_dll PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
# COM's interfaces have no virtual destructor.
target_compile_options(relan_dll PRIVATE -Wno-non-virtual-dtor)
target_link_options(relan_dll PRIVATE LINKER:--enable-stdcall-fixup)
set_target_properties(relan_dll PROPERTIES PREFIX "" OUTPUT_NAME relan${bits})
# Nearly all of each file's time would go to the system's headers.
target_precompile_headers(relan_dll PRIVATE [["windows/dll/sockets.h"]] [["winsock/addresses.h"]])
set_source_files_properties(dll/dplay/guids.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

if(bits EQUAL 32)
  foreach(name dplayx wsock32)
    add_library(relan_${name} SHARED drop_in/stub.c drop_in/${name}.def)
    target_link_libraries(relan_${name} PRIVATE relan_dll)
    set_target_properties(relan_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/drop-in)
  endforeach()
  return()
endif()

# Debian has these three only for Linux, but they are all headers. The rest of its folder must stay out of sight.
foreach(header boost/version.hpp CLI/App.hpp fmt/core.h)
  get_filename_component(folder ${header} DIRECTORY)
  find_path(RELAN_${folder}_HEADERS ${header} PATHS /usr/include /usr/local/include NO_DEFAULT_PATH REQUIRED)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/headers)
  file(CREATE_LINK ${RELAN_${folder}_HEADERS}/${folder} ${CMAKE_CURRENT_BINARY_DIR}/headers/${folder} SYMBOLIC)
endforeach()

list(TRANSFORM relan_service_sources PREPEND ../service/)
list(TRANSFORM relan_cli_sources PREPEND ../cli/)
add_executable(relan
  broker/client.cpp broker/console.cpp broker/injection.cpp broker/name_calls.cpp broker/session.cpp
  broker/session_calls.cpp broker/socket_calls.cpp ../cli/windows/drop_in.cpp ../cli/windows/machine.cpp
  ../cli/windows/main.cpp ../launch/messages.cpp ../launch/recorder.cpp ${relan_cli_sources} ${relan_service_sources})
target_include_directories(relan SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/headers)
target_compile_definitions(relan PRIVATE FMT_HEADER_ONLY RELAN_VERSION="${PROJECT_VERSION}")
target_link_libraries(relan PRIVATE relan_api relan_impairment relan_inspect relan_windows winmm)
relan_precompile(relan <filesystem> <thread>)
