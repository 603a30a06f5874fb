# DirectPlay programs. MinGW has the import library only for 32 bits, so the others use COM alone.

foreach(name dplay_lobby dplay_remote dplay_rules)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE ole32)
endforeach()

if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  foreach(name dplay_methods dplay_peer)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE dplayx ole32)
  endforeach()
endif()
