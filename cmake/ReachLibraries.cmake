# Defines the targets relan_ngtcp2 (QUIC, for the tunnel to a host) and relan_miniupnpc (UPnP).
#
# miniupnpc prints its socket errors, and lets child processes inherit its sockets. The library has no option for
# either, so its calls of perror() and socket() are renamed to functions in apps/reach/portmap/upnp_client.cpp.

if(WIN32)
  if(CMAKE_SIZEOF_VOID_P EQUAL 8)
    include(${CMAKE_CURRENT_LIST_DIR}/ReachFromSource.cmake)
  else()
    # The 32-bit build has no relan.exe, so that build never compiles the modules that use these.
    add_library(relan_ngtcp2 INTERFACE)
    add_library(relan_miniupnpc INTERFACE)
  endif()
  return()
endif()

foreach(library ngtcp2 miniupnpc)
  find_library(RELAN_${library}_LIBRARY NAMES lib${library}.a ${library} REQUIRED)
  add_library(relan_${library} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(relan_${library} PROPERTIES IMPORTED_LOCATION ${RELAN_${library}_LIBRARY})
endforeach()

# ngtcp2 changed its API before version 1.0.
find_file(RELAN_ngtcp2_VERSION_FILE ngtcp2/version.h REQUIRED)
file(STRINGS ${RELAN_ngtcp2_VERSION_FILE} relan_ngtcp2_version REGEX "NGTCP2_VERSION \"0\\.12\\.")
if(NOT relan_ngtcp2_version)
  message(FATAL_ERROR "The relan program needs ngtcp2 0.12, and ${RELAN_ngtcp2_VERSION_FILE} is of another version. "
                      "Build ngtcp2 0.12.1 with --enable-lib-only, and add its prefix to CMAKE_PREFIX_PATH.")
endif()
cmake_path(GET RELAN_ngtcp2_VERSION_FILE PARENT_PATH relan_ngtcp2_headers)
cmake_path(GET relan_ngtcp2_headers PARENT_PATH relan_ngtcp2_headers)
target_include_directories(relan_ngtcp2 INTERFACE ${relan_ngtcp2_headers})

# A shared miniupnpc is used unchanged.
if(RELAN_miniupnpc_LIBRARY MATCHES "\\.a$")
  block()
    set(copy ${PROJECT_BINARY_DIR}/miniupnpc/libminiupnpc.a)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/miniupnpc)
    execute_process(COMMAND ${CMAKE_OBJCOPY} --enable-deterministic-archives
                            --redefine-sym perror=relan_miniupnpc_perror --redefine-sym socket=relan_miniupnpc_socket
                            ${RELAN_miniupnpc_LIBRARY} ${copy}.new COMMAND_ERROR_IS_FATAL ANY)
    file(COPY_FILE ${copy}.new ${copy} ONLY_IF_DIFFERENT)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${RELAN_miniupnpc_LIBRARY})
    set_target_properties(relan_miniupnpc PROPERTIES IMPORTED_LOCATION ${copy})
  endblock()
endif()
