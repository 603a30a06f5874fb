# Defines the target relan_sodium: libsodium, which core/crypto uses.
#
# A native build takes the system's library. Debian has none for Windows or wasm, so those builds compile the parts
# that relan needs from source. These variables choose another libsodium, of version 1.0.18 or later:
#
#   RELAN_SODIUM_SOURCE                               an unpacked release, to compile
#   RELAN_SODIUM_LIBRARY, RELAN_SODIUM_INCLUDE_DIR    a library that is already built, and the folder of its sodium.h

set(RELAN_SODIUM_SOURCE "" CACHE PATH "An unpacked release of libsodium, to compile for Windows or wasm")
if(DEFINED ENV{RELAN_DOWNLOADS})
  set(RELAN_DOWNLOADS $ENV{RELAN_DOWNLOADS} CACHE PATH "Where fetched source packages are kept")
else()
  set(RELAN_DOWNLOADS ${PROJECT_BINARY_DIR}/downloads CACHE PATH "Where fetched source packages are kept")
endif()

if((WIN32 OR CMAKE_SYSTEM_NAME STREQUAL "WASI") AND NOT RELAN_SODIUM_LIBRARY)
  include(${CMAKE_CURRENT_LIST_DIR}/SodiumFromSource.cmake)
  return()
endif()

# The static library adds nothing to a program's start. Debian's is position-independent as long as its symbols are
# not exported, and librelan exports none of them.
find_library(RELAN_SODIUM_LIBRARY NAMES libsodium.a sodium DOC "libsodium, static or shared")
find_path(RELAN_SODIUM_INCLUDE_DIR sodium.h DOC "The folder of libsodium's sodium.h")
if(NOT RELAN_SODIUM_LIBRARY OR NOT RELAN_SODIUM_INCLUDE_DIR)
  message(FATAL_ERROR "relan needs libsodium, which was not found. Install its development package (libsodium-dev on "
                      "Debian), or set RELAN_SODIUM_LIBRARY to the library's file and RELAN_SODIUM_INCLUDE_DIR to "
                      "the folder of sodium.h.")
endif()
add_library(relan_sodium UNKNOWN IMPORTED GLOBAL)
set_target_properties(relan_sodium PROPERTIES IMPORTED_LOCATION ${RELAN_SODIUM_LIBRARY})
target_include_directories(relan_sodium INTERFACE ${RELAN_SODIUM_INCLUDE_DIR})
if(RELAN_SODIUM_LIBRARY MATCHES "\\.a$")
  target_compile_definitions(relan_sodium INTERFACE SODIUM_STATIC)
endif()
