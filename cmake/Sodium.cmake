# Defines the target relan_sodium: libsodium, which core/crypto uses.

add_library(relan_sodium INTERFACE)
if(NOT WIN32 AND NOT CMAKE_SYSTEM_NAME STREQUAL "WASI")
  # The static library adds nothing to a program's start.
  find_library(RELAN_SODIUM_LIBRARY NAMES libsodium.a sodium REQUIRED)
  find_path(RELAN_SODIUM_INCLUDE_DIR sodium.h REQUIRED)
  target_include_directories(relan_sodium SYSTEM INTERFACE ${RELAN_SODIUM_INCLUDE_DIR})
  target_link_libraries(relan_sodium INTERFACE ${RELAN_SODIUM_LIBRARY})
endif()
