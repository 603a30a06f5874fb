relan_module(babo rules NO_IO USES bytes LINKS OpenSSL::Crypto)
# Results must be bit-identical on every processor. The flags are public because some arithmetic is in headers.
target_compile_options(relan_babo PUBLIC -ffp-contract=off -fno-fast-math)
relan_module(babo_server server USES babo server)
relan_module(babo_admin admin USES admin babo_server)
relan_module(babo_cli cli USES babo_admin cli)

set(maps)
foreach(name T-Hall T-Flags T-Maze T-NoSpawn T-Old T-Pit T-Replay)
  list(APPEND maps page:${name} ${CMAKE_CURRENT_SOURCE_DIR}/maps/${name}.bvm)
endforeach()
relan_embed(relan_babo_cli babo_maps ${maps})
relan_embed(relan_babo_cli babo_admin_pages
            page:/admin/games.js ${CMAKE_CURRENT_SOURCE_DIR}/admin/page/games.js
            page:/admin/game-form.js ${CMAKE_CURRENT_SOURCE_DIR}/admin/page/game-form.js)
