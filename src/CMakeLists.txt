# One library per layer, lowest first. A layer links only those above it in this file.

# relan_layer(NAME [CORE] SOURCES file... [USES library...])
# A CORE layer needs the standard library alone and is built without exceptions.
function(relan_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "CORE" "" "SOURCES;USES")
  list(TRANSFORM layer_SOURCES PREPEND ${name}/)
  add_library(relan_${name} STATIC ${layer_SOURCES})
  target_include_directories(relan_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(relan_${name} PUBLIC ${layer_USES})
  if(layer_CORE)
    target_compile_options(relan_${name} PRIVATE -fno-exceptions)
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

find_package(Boost 1.81 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
# Not through pkg-config, which would ask for all of GLib's development files.
find_library(SLIRP_LIBRARY slirp REQUIRED)
find_library(URING_LIBRARY uring REQUIRED)

relan_layer(os SOURCES event_loop.cpp send_batch.cpp socket.cpp USES relan_wire ${URING_LIBRARY})
relan_layer(link
  SOURCES connector.cpp handshake.cpp membership.cpp native_link.cpp proxy.cpp redial.cpp room_key.cpp
          tls.cpp url.cpp
  USES relan_room relan_os OpenSSL::SSL Threads::Threads)
relan_layer(service
  SOURCES address_book.cpp gate.cpp http.cpp listener.cpp log.cpp policy.cpp server.cpp shard.cpp worker.cpp
  USES relan_link Boost::headers fmt::fmt spdlog::spdlog)
relan_layer(launch
  SOURCES adapter.cpp channel.cpp game.cpp hosts.cpp internet.cpp job.cpp keeper.cpp messages.cpp netlink.cpp
          network.cpp packet.cpp private_files.cpp processes.cpp pump.cpp session.cpp tap.cpp tcp_bridge.cpp
          user_namespace.cpp wine.cpp
  USES relan_lan relan_link ${SLIRP_LIBRARY})
relan_layer(cli
  SOURCES arguments.cpp host.cpp invite.cpp join.cpp player.cpp serve.cpp serve_options.cpp
  USES relan_launch relan_service CLI11::CLI11)

add_executable(relan cli/main.cpp)
target_compile_definitions(relan PRIVATE RELAN_VERSION="${PROJECT_VERSION}")
target_link_libraries(relan PRIVATE relan_cli)
