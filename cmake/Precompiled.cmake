# Reading the standard headers is half the work of compiling a small file, so a build with tests reads them once.
# scripts/lint turns this off, and so finds a file that leaves out a header it needs.

set(relan_standard_headers <algorithm> <array> <atomic> <chrono> <deque> <functional> <list> <map> <memory> <optional>
                           <set> <span> <string> <string_view> <unordered_map> <variant> <vector>)

# relan_precompile(TARGET HEADER...): these headers and the standard ones, for TARGET alone.
function(relan_precompile target)
  if(RELAN_TESTS)
    target_precompile_headers(${target} PRIVATE ${relan_standard_headers} ${ARGN})
  endif()
endfunction()

# relan_share_precompiled(TARGET [OPTION]): the standard headers, for a library that is compiled with OPTION.
function(relan_share_precompiled target)
  if(NOT RELAN_TESTS OR CMAKE_SYSTEM_NAME STREQUAL "WASI")
    return()
  endif()
  string(MAKE_C_IDENTIFIER "relan_headers${ARGN}" owner)
  if(NOT TARGET ${owner})
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
    add_library(${owner} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
    target_compile_options(${owner} PRIVATE ${ARGN})
    target_precompile_headers(${owner} PRIVATE ${relan_standard_headers})
  endif()
  set_property(TARGET ${target} PROPERTY PRECOMPILE_HEADERS_REUSE_FROM ${owner})
endfunction()
