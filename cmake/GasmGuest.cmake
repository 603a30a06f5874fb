# relan_gasm_guest(TARGET [NO_THREADS])
# Links a wasm executable as a guest of gasm's ABI, and passes it through Asyncify, on which
# relan_thread_create() and relan_timer_create() rest. A guest that calls neither is smaller with NO_THREADS.
function(relan_gasm_guest target)
  cmake_parse_arguments(PARSE_ARGV 1 guest "NO_THREADS" "" "")
  find_program(RELAN_WASM_OPT wasm-opt REQUIRED)
  # With the stack first in memory, an overrun traps. Above -O0, Clang would run wasm-opt first.
  target_link_options(${target} PRIVATE -mexec-model=reactor -O0 LINKER:--stack-first
                                        LINKER:-z,stack-size=1048576)
  set(passes)
  if(NOT guest_NO_THREADS)
    # The layers below the API never wait, and are left as they are.
    set(passes --asyncify --pass-arg=asyncify-ignore-imports
               --pass-arg=asyncify-removelist@relan::room::*,relan::link::*)
  endif()
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND ${RELAN_WASM_OPT} ${passes} -Os $<IF:$<CONFIG:Debug,RelWithDebInfo>,-g,--strip-debug>
            $<TARGET_FILE:${target}> -o $<TARGET_FILE:${target}>)
endfunction()
