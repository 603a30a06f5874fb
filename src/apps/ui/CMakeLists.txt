relan_module(ui . USES cli game_library)

set(embedded page:/ ${CMAKE_CURRENT_SOURCE_DIR}/page/index.html)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/page page/*.js page/*.css page/*.svg)
foreach(file ${files})
  list(APPEND embedded page:/${file} ${CMAKE_CURRENT_SOURCE_DIR}/page/${file})
endforeach()
# These two have no URL.
relan_embed(relan_ui window_files ${embedded} page:games.json ${CMAKE_CURRENT_SOURCE_DIR}/profiles/games.json
            page:relan.desktop ${PROJECT_SOURCE_DIR}/packaging/relan.desktop)
