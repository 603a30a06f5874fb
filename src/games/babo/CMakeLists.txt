relan_module(babo rules NO_IO USES bytes LINKS OpenSSL::Crypto)
# Results must be bit-identical on every processor. The flags are public because some arithmetic is in headers.
target_compile_options(relan_babo PUBLIC -ffp-contract=off -fno-fast-math)
relan_module(babo_server server USES babo server)
relan_module(babo_cli cli USES babo_server cli)

set(maps)
foreach(name T-Hall T-Flags T-Maze T-NoSpawn T-Old T-Pit T-Replay)
  list(APPEND maps page:${name} ${CMAKE_CURRENT_SOURCE_DIR}/maps/${name}.bvm)
endforeach()
relan_embed(relan_babo_cli babo_maps ${maps})

# The admin API and `serve` still call into this game.
target_link_libraries(relan_admin PUBLIC relan_babo_server)
target_link_libraries(relan_cli PUBLIC relan_babo_cli)
