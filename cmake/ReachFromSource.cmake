# Compiles ngtcp2 and miniupnpc for Windows, as the targets relan_ngtcp2 and relan_miniupnpc.

include(${CMAKE_CURRENT_LIST_DIR}/DebianSource.cmake)

# Debian's only patch, for CVE-2026-40170, enlarges a stack buffer in ngtcp2_qlog_parameters_set_transport_params().
# That function returns before using the buffer unless the program sets a qlog callback, and relan sets none. Apply the
# patch before using qlog.
block()
  set(PACKAGE_VERSION 0.12.1)
  set(PACKAGE_VERSION_NUM 0x000c01)
  relan_fetch_source(source PACKAGE ngtcp2 VERSION ${PACKAGE_VERSION}+dfsg TARBALL tar.xz RELEASE bookworm
                     SHA256 b327a39b1a7510554542602656c4844e1c6c3fe51df34d10cc5792dfcd2043a3)
  set(headers ${PROJECT_BINARY_DIR}/ngtcp2/include)
  configure_file(${source}/lib/includes/ngtcp2/version.h.in ${headers}/ngtcp2/version.h @ONLY)

  file(GLOB sources ${source}/lib/*.c)
  add_library(relan_ngtcp2 STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(relan_ngtcp2 SYSTEM PUBLIC ${source}/lib/includes ${headers})
  target_compile_definitions(relan_ngtcp2 PUBLIC NGTCP2_STATICLIB PRIVATE BUILDING_NGTCP2 HAVE_UNISTD_H)
endblock()

# Debian's only patch changes how the Python module is built.
block()
  set(version 2.2.4)
  relan_fetch_source(source PACKAGE miniupnpc VERSION ${version} TARBALL tar.gz
                     SHA256 481a5e4aede64e9ef29895b218836c3608d973e77a35b4f228ab1f3629412c4b)
  set(headers ${PROJECT_BINARY_DIR}/miniupnpc/include)
  file(COPY ${source}/include/ DESTINATION ${headers}/miniupnpc)
  file(CONFIGURE OUTPUT ${headers}/miniupnpcstrings.h CONTENT [[
#define OS_STRING "Windows"
#define MINIUPNPC_VERSION_STRING "@version@"
#define UPNP_VERSION_STRING "UPnP/1.1"
]])
  # ReachLibraries.cmake gives the reason for these macros.
  file(CONFIGURE OUTPUT ${headers}/redirect.h CONTENT [[
#include <stdio.h>
#include <winsock2.h>
int relan_miniupnpc_socket(int family, int type, int protocol);
#define socket(...) ((SOCKET)relan_miniupnpc_socket(__VA_ARGS__))
#define fprintf(...) ((void)0)
#define perror(text) ((void)0)
]])

  set(sources addr_is_reserved connecthostport igd_desc_parse minisoap minissdpc miniupnpc miniwget minixml
              portlistingparse receivedata upnpcommands upnpdev upnpreplyparse)
  list(TRANSFORM sources REPLACE ".+" "${source}/src/\\0.c")
  add_library(relan_miniupnpc STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(relan_miniupnpc SYSTEM PUBLIC ${headers} PRIVATE ${headers}/miniupnpc)
  target_compile_definitions(relan_miniupnpc PUBLIC MINIUPNP_STATICLIB)
  target_compile_options(relan_miniupnpc PRIVATE -include ${headers}/redirect.h)
  target_link_libraries(relan_miniupnpc PRIVATE iphlpapi)
endblock()

foreach(target relan_ngtcp2 relan_miniupnpc)
  target_compile_options(${target} PRIVATE -w -O2)
  target_link_libraries(${target} PRIVATE ws2_32)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
endforeach()
