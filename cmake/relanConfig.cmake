# Package file for find_package(relan). Defines relan::relan, relan::shared, relan::compat, relan::winsock and
# relan_gasm_guest().

if(NOT CMAKE_SYSTEM_NAME STREQUAL "WASI")
  include(CMakeFindDependencyMacro)
  find_dependency(OpenSSL)
  find_dependency(Threads)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/relanTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GasmGuest.cmake)
