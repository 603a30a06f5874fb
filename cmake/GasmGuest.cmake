# relan_gasm_guest(TARGET [NO_THREADS])
# Links a wasm executable as a guest of gasm's ABI and runs Asyncify, which relan_thread_create() and
# relan_timer_create() require. A guest that calls neither is smaller with NO_THREADS.
function(relan_gasm_guest target)
  cmake_parse_arguments(PARSE_ARGV 1 guest "NO_THREADS" "" "")
  find_program(RELAN_WASM_OPT wasm-opt REQUIRED)
  # Above -O0, Clang would run wasm-opt first. With the stack first in memory, a stack overflow traps.
  target_link_options(${target} PRIVATE -mexec-model=reactor -O0 LINKER:--stack-first LINKER:-z,stack-size=1048576)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -DWASM_OPT=${RELAN_WASM_OPT} -DMODULE=$<TARGET_FILE:${target}>
            -DNO_THREADS=${guest_NO_THREADS} -DNAMES=$<IF:$<CONFIG:Debug,RelWithDebInfo>,-g,--strip-debug>
            -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Asyncify.cmake)
endfunction()
