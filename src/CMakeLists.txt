# One library per layer, lowest first. A layer links only those above it in this file.

# relan_layer(NAME [CORE] [IN folder] SOURCES file... [PRECOMPILE header...] [USES library...])
# A CORE layer needs the standard library alone and is built without exceptions.
function(relan_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "CORE" "IN" "SOURCES;PRECOMPILE;USES")
  if(NOT layer_IN)
    set(layer_IN ${name})
  endif()
  list(TRANSFORM layer_SOURCES PREPEND ${layer_IN}/)
  add_library(relan_${name} STATIC EXCLUDE_FROM_ALL ${layer_SOURCES})
  target_include_directories(relan_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(relan_${name} PUBLIC ${layer_USES})
  set_property(GLOBAL APPEND PROPERTY relan_layers relan_${name})
  if(layer_CORE)
    target_compile_options(relan_${name} PRIVATE -fno-exceptions)
    relan_share_precompiled(relan_${name} -fno-exceptions)
  elseif(layer_PRECOMPILE)
    relan_precompile(relan_${name} ${layer_PRECOMPILE})
  else()
    relan_share_precompiled(relan_${name})
  endif()
endfunction()

relan_layer(wire CORE SOURCES byte_queue.cpp text.cpp)
relan_layer(ws CORE SOURCES decoder.cpp frame.cpp USES relan_wire)
relan_layer(room CORE
  SOURCES bulk_window.cpp client.cpp ledger.cpp protocol.cpp relay.cpp relay_forward.cpp relay_ports.cpp
          relay_resume.cpp relay_sweep.cpp request.cpp roster.cpp send_queue.cpp
  USES relan_ws)
relan_layer(lan CORE
  SOURCES directory.cpp frame.cpp names.cpp station.cpp streams.cpp streams_flow.cpp
  USES relan_room)
relan_layer(link CORE SOURCES link.cpp membership.cpp permission.cpp redial.cpp url.cpp USES relan_room)
relan_layer(session CORE
  SOURCES ops.cpp session.cpp session_calls.cpp session_joining.cpp session_state.cpp
  USES relan_room)
relan_layer(netcode CORE
  SOURCES car_state.cpp checker.cpp controls.cpp exchange.cpp lockstep.cpp lockstep_joining.cpp log.cpp
          match.cpp predictor.cpp replay.cpp sumo.cpp
  USES relan_room)
relan_layer(ipx CORE SOURCES gateway.cpp packet.cpp USES relan_lan relan_link)
relan_layer(impairment CORE IN link SOURCES impairment.cpp USES relan_link)
relan_layer(inspect CORE SOURCES advisor.cpp capture.cpp hex_dump.cpp monitor.cpp sighting.cpp USES relan_ipx)
relan_layer(ini CORE IN wire SOURCES ini.cpp USES relan_wire)
relan_layer(windows CORE SOURCES command_line.cpp image.cpp ini.cpp USES relan_ini)
relan_layer(sim CORE SOURCES link.cpp network.cpp pipe.cpp USES relan_link)
relan_layer(winsock CORE
  SOURCES addresses.cpp channels.cpp connection.cpp entries.cpp host.cpp icmp.cpp lansim.cpp room_network.cpp
          room_ports.cpp sap.cpp socket.cpp socket_events.cpp socket_io.cpp socket_options.cpp switches.cpp
  USES relan_lan relan_link)

set(native_link_sources connector.cpp handshake.cpp native_link.cpp proxy.cpp room_key.cpp)
if(CMAKE_SYSTEM_NAME STREQUAL "WASI")
  set(platform_sources wasm/link.cpp wasm/runner.cpp wasm/threads.cpp)
  set(platform_layers)
elseif(WIN32)
  relan_layer(os
    SOURCES event_loop.cpp shared_poll.cpp socket.cpp windows/read_events.cpp windows/system.cpp
    USES relan_wire bcrypt ws2_32)
  relan_layer(native_link IN link
    SOURCES ${native_link_sources} windows/digest.cpp windows/tls.cpp windows/trust.cpp
    USES relan_link relan_os crypt32 secur32)
  set(platform_sources native/network.cpp native/threads.cpp)
  set(platform_layers relan_native_link relan_os)
else()
  find_package(OpenSSL REQUIRED)
  find_package(Threads REQUIRED)
  relan_layer(os SOURCES event_loop.cpp posix.cpp shared_poll.cpp socket.cpp USES relan_wire)
  relan_layer(native_link IN link
    SOURCES ${native_link_sources} digest.cpp tls.cpp
    USES relan_link relan_os OpenSSL::SSL Threads::Threads)
  relan_layer(real
    SOURCES adapters.cpp channel.cpp datagram_ports.cpp descriptor.cpp network.cpp tcp_port.cpp
    USES relan_os relan_winsock)
  set(platform_sources native/network.cpp native/threads.cpp)
  set(platform_layers relan_real relan_native_link relan_os)
endif()

relan_layer(api
  SOURCES activenet.cpp call.cpp directplay.cpp exchange.cpp host.cpp lockstep.cpp machine.cpp net.cpp
          pipes.cpp reckoning.cpp room.cpp runtime.cpp scheduler.cpp seat.cpp session_peer.cpp sim.cpp
          sync.cpp threads.cpp wsa.cpp wsa_addresses.cpp wsa_discovery.cpp wsa_events.cpp wsa_names.cpp
          wsa_sockets.cpp wsa_transfers.cpp ${platform_sources}
  USES relan_netcode relan_session relan_sim relan_winsock ${platform_layers})
set_source_files_properties(api/call.cpp PROPERTIES COMPILE_DEFINITIONS RELAN_VERSION="${PROJECT_VERSION}")

# What the programs for Linux and for Windows share.
set(relan_service_sources
  address_book.cpp ban_list.cpp gate.cpp http.cpp listener.cpp pages.cpp policy.cpp server.cpp shard.cpp)
set(relan_cli_sources arguments.cpp dispatch.cpp doctor.cpp host.cpp invite.cpp ipx.cpp join.cpp player.cpp)
if(WIN32)
  add_subdirectory(windows)
  return()
endif()

# What librelan has below its API, highest first.
set(library_layers ${platform_layers} relan_netcode relan_session relan_winsock relan_sim
                   relan_link relan_lan relan_room relan_ws relan_wire)
include(${PROJECT_SOURCE_DIR}/cmake/Library.cmake)

if(NOT RELAN_PROGRAM)
  return()
endif()

find_package(Boost 1.81 REQUIRED COMPONENTS json)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
# Of these, only the headers are needed now. spdlog is compiled in, and the other two are loaded when they are used.
find_path(SPDLOG_INCLUDE_DIR spdlog/async.h REQUIRED)
find_path(SLIRP_INCLUDE_DIR slirp/libslirp.h REQUIRED)
find_path(PCAP_INCLUDE_DIR pcap/pcap.h REQUIRED)
include_directories(SYSTEM ${SPDLOG_INCLUDE_DIR} ${SLIRP_INCLUDE_DIR} ${PCAP_INCLUDE_DIR})
find_library(URING_LIBRARY uring REQUIRED)
find_library(TOMCRYPT_LIBRARY tomcrypt REQUIRED)
find_library(SQLITE_LIBRARY sqlite3 REQUIRED)
find_library(HIREDIS_LIBRARY hiredis REQUIRED)

relan_layer(blur CORE IN games/blur
  SOURCES cipher.cpp conduit.cpp crypto.cpp discovery.cpp dissector.cpp doctor.cpp doctor_discovery.cpp packets.cpp
          peer.cpp peer_race.cpp peer_roster.cpp router.cpp router_handshake.cpp
  USES relan_wire OpenSSL::Crypto ${TOMCRYPT_LIBRARY})
relan_layer(babo CORE IN games/babo
  SOURCES arithmetic.cpp client.cpp console.cpp console_reports.cpp damage.cpp flags.cpp flight.cpp frame.cpp
          input.cpp joining.cpp life.cpp liveness.cpp map.cpp master.cpp match.cpp movement.cpp net.cpp
          projectiles.cpp robot.cpp secondaries.cpp shots.cpp talk.cpp teams.cpp variables.cpp votes.cpp walls.cpp
  USES relan_wire OpenSSL::Crypto)
# Its results must be the same to the last bit on every processor, and some of its arithmetic is in headers.
target_compile_options(relan_babo PUBLIC -ffp-contract=off -fno-fast-math)
relan_layer(linux IN os SOURCES epoll.cpp send_batch.cpp USES relan_os ${URING_LIBRARY})
relan_layer(service
  SOURCES ${relan_service_sources} log.cpp
  USES relan_linux relan_native_link Boost::headers fmt::fmt)
set_source_files_properties(service/log.cpp PROPERTIES COMPILE_DEFINITIONS SPDLOG_FMT_EXTERNAL=)
relan_layer(babo_service IN service/babo SOURCES game.cpp host.cpp line.cpp reporter.cpp USES relan_babo relan_service)
relan_layer(admin
  SOURCES api.cpp bans.cpp cluster.cpp fetch.cpp game_routes.cpp game_settings.cpp game_views.cpp games.cpp json.cpp
          jwt.cpp metrics.cpp office.cpp openbv_files.cpp records.cpp redis.cpp rooms.cpp sign_in.cpp site.cpp
          sqlite.cpp store.cpp
  PRECOMPILE <boost/json/value.hpp> <filesystem> <fmt/core.h> <thread>
  USES relan_babo_service Boost::json ${HIREDIS_LIBRARY} ${SQLITE_LIBRARY})
target_compile_definitions(relan_admin PRIVATE RELAN_VERSION="${PROJECT_VERSION}")
relan_layer(launch
  SOURCES adapter.cpp channel.cpp game.cpp hosts.cpp internet.cpp job.cpp keeper.cpp messages.cpp netlink.cpp
          network.cpp packet.cpp private_files.cpp processes.cpp pump.cpp recorder.cpp session.cpp
          status_report.cpp status_socket.cpp tap.cpp tcp_bridge.cpp tell.cpp user_namespace.cpp wine.cpp
  USES relan_impairment relan_inspect relan_linux relan_native_link Boost::json ${CMAKE_DL_LIBS})
relan_layer(cli
  SOURCES ${relan_cli_sources} babo/bots.cpp babo/hosting.cpp babo/replay.cpp babo/shelf.cpp babo/trace.cpp
          blur/decode.cpp blur/look.cpp blur/play.cpp blur/sockets.cpp machine.cpp serve.cpp
          serve_options.cpp serve_settings.cpp settings.cpp status.cpp
  USES relan_admin relan_api relan_blur relan_ini relan_launch relan_service CLI11::CLI11)

set(RELAN_ARENA_WASM ${PROJECT_SOURCE_DIR}/build/wasm/arena.wasm CACHE FILEPATH "The game to serve at /play")
set(play)
if(EXISTS ${RELAN_ARENA_WASM})
  set(page ${PROJECT_SOURCE_DIR}/examples/arena/page)
  set(play page:/play ${page}/index.html page:/play/arena.wasm ${RELAN_ARENA_WASM})
  file(GLOB files ${page}/*.js ${page}/*.css ${page}/*.svg ${PROJECT_SOURCE_DIR}/js/*.js)
  foreach(file ${files})
    string(REPLACE ${page} "" path ${file})
    string(REPLACE ${PROJECT_SOURCE_DIR} "" path ${path})
    list(APPEND play page:/play${path} ${file})
  endforeach()
else()
  message(STATUS "`relan serve` will have no /play. For that, build the preset wasm first")
endif()
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
relan_embed(relan_cli play_pages ${play})
set(maps)
foreach(name T-Hall T-Flags T-Maze T-NoSpawn T-Old T-Pit T-Replay)
  list(APPEND maps page:${name} ${CMAKE_CURRENT_SOURCE_DIR}/games/babo/maps/${name}.bvm)
endforeach()
relan_embed(relan_cli babo_maps ${maps})
set(page ${CMAKE_CURRENT_SOURCE_DIR}/admin/page)
set(admin page:/admin/ ${page}/index.html)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${page} ${page}/*.js ${page}/*.css ${page}/*.svg ${page}/*.yaml)
foreach(file ${files})
  list(APPEND admin page:/admin/${file} ${page}/${file})
endforeach()
relan_embed(relan_admin admin_pages ${admin})

add_executable(relan cli/main.cpp)
target_compile_definitions(relan_cli PRIVATE RELAN_VERSION="${PROJECT_VERSION}")
target_link_libraries(relan PRIVATE relan_cli)
install(TARGETS relan)
include(${PROJECT_SOURCE_DIR}/cmake/Packaged.cmake)
