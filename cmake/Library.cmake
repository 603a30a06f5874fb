# Builds librelan from its modules, and installs it.
#
#   relan::relan    the static library
#   relan::shared   the shared library, except in wasm
#   relan::compat   only the include folder with <winsock2.h> and related headers
#   relan::winsock  relan::relan and relan::compat

if(CMAKE_SYSTEM_NAME STREQUAL "WASI")
  # The linker takes whole object files, and a guest without threads must not get the thread exports.
  set_target_properties(relan_librelan PROPERTIES UNITY_BUILD OFF)
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The modules that librelan uses, in link order: each precedes its dependencies.
get_property(library_modules GLOBAL PROPERTY relan_modules)
list(REMOVE_ITEM library_modules relan_diagnostics relan_ipx relan_librelan)
list(REVERSE library_modules)

add_library(relan_static STATIC)
set(libraries relan_static)
set(system_libraries)

get_directory_property(options COMPILE_OPTIONS)
# libsodium's file, if the archive cannot contain libsodium and a game has to link with it.
set(outside_sodium)

if(CMAKE_SYSTEM_NAME STREQUAL "WASI" OR "${CMAKE_CXX_FLAGS};${options}" MATCHES "-fsanitize")
  # A wasm module exports only what its author requests, and ASan rejects the prelinked object below.
  foreach(module relan_librelan ${library_modules})
    target_sources(relan_static PRIVATE $<TARGET_OBJECTS:${module}>)
  endforeach()
  if(RELAN_SODIUM_LIBRARY)
    set(outside_sodium ${RELAN_SODIUM_LIBRARY})
  else()
    target_sources(relan_static PRIVATE $<TARGET_OBJECTS:relan_sodium>)
  endif()
else()
  # An archive cannot hide symbols, so prelink one object and make every symbol outside the API local.
  set(sealed ${CMAKE_CURRENT_BINARY_DIR}/relan.o)
  list(TRANSFORM library_modules REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE archives)
  if(RELAN_SODIUM_LIBRARY MATCHES "\\.a$")
    list(APPEND archives ${RELAN_SODIUM_LIBRARY})
  else()
    set(outside_sodium ${RELAN_SODIUM_LIBRARY})
  endif()
  if(APPLE)
    set(seal COMMAND ${CMAKE_LINKER} -r -exported_symbol _relan_* -o ${sealed}
                     -force_load $<TARGET_FILE:relan_librelan> ${archives})
  else()
    set(seal COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${sealed}
                     --whole-archive $<TARGET_FILE:relan_librelan> --no-whole-archive ${archives}
             COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=relan_* ${sealed})
  endif()
  add_custom_command(OUTPUT ${sealed} ${seal} DEPENDS relan_librelan ${library_modules} ${RELAN_SODIUM_LIBRARY}
                     VERBATIM)
  target_sources(relan_static PRIVATE ${sealed})
endif()

if(NOT CMAKE_SYSTEM_NAME STREQUAL "WASI")
  set(system_libraries OpenSSL::SSL Threads::Threads)
  add_library(relan_shared SHARED $<TARGET_OBJECTS:relan_librelan>)
  target_link_libraries(relan_shared PRIVATE ${library_modules})
  set_target_properties(relan_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME shared)
  if(APPLE)
    target_link_options(relan_shared PRIVATE LINKER:-exported_symbol,_relan_*)
  else()
    # The library's thread never exits, so nodelete prevents unloading.
    file(CONFIGURE OUTPUT exports.map CONTENT "{ global: relan_*; local: *; };\n")
    target_link_options(relan_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map
                                             LINKER:-z,nodelete)
  endif()
  add_library(relan::shared ALIAS relan_shared)
  list(APPEND libraries relan_shared)
endif()

# A ported game written in C does not enable C++ in CMake, so list the C++ runtime explicitly.
set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|c\\+\\+abi|m)$")
list(REMOVE_DUPLICATES runtime)
target_link_libraries(relan_static PRIVATE ${outside_sodium} ${system_libraries} ${runtime})
set_target_properties(relan_static PROPERTIES EXPORT_NAME relan)
add_library(relan::relan ALIAS relan_static)

foreach(library ${libraries})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME relan LINKER_LANGUAGE CXX
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
set_target_properties(relan_static PROPERTIES LINKER_LANGUAGE C)

add_library(relan_compat INTERFACE)
target_include_directories(relan_compat INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/relan/compat>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/relan/compat>)
set_target_properties(relan_compat PROPERTIES EXPORT_NAME compat)
add_library(relan::compat ALIAS relan_compat)

add_library(relan_port INTERFACE)
target_link_libraries(relan_port INTERFACE relan_static relan_compat)
set_target_properties(relan_port PROPERTIES EXPORT_NAME winsock)
add_library(relan::winsock ALIAS relan_port)

include(${CMAKE_CURRENT_LIST_DIR}/GasmGuest.cmake)

if(NOT RELAN_INSTALL)
  return()
endif()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/relan)
install(TARGETS ${libraries} relan_compat relan_port EXPORT relan)
install(EXPORT relan NAMESPACE relan:: FILE relanTargets.cmake DESTINATION ${package})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE FILES_MATCHING PATTERN *.h)
write_basic_package_version_file(relanConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/relanConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/relanConfigVersion.cmake
              ${CMAKE_CURRENT_LIST_DIR}/Asyncify.cmake ${CMAKE_CURRENT_LIST_DIR}/GasmGuest.cmake
              ${CMAKE_CURRENT_LIST_DIR}/wasm32.cmake
        DESTINATION ${package})
if(NOT RELAN_SODIUM_LIBRARY)
  install(FILES ${PROJECT_BINARY_DIR}/libsodium-LICENSE.txt DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/relan)
endif()

# relan.pc uses paths relative to itself, because `cmake --install` may be given another prefix.
file(RELATIVE_PATH pc_includes ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM runtime PREPEND -l OUTPUT_VARIABLE pc_libraries)
if(system_libraries)
  list(PREPEND pc_libraries -lssl -lcrypto -pthread)
endif()
list(PREPEND pc_libraries ${outside_sodium})
list(JOIN pc_libraries " " pc_libraries)
configure_file(${CMAKE_CURRENT_LIST_DIR}/relan.pc.in relan.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/relan.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
