find_package(GTest REQUIRED)

# It needs no test framework, so that fuzz targets and benchmarks can use it too.
add_library(relan_test_support STATIC
  support/bare_relay.cpp support/blur_lan.cpp support/bus.cpp support/bytes.cpp support/loopback.cpp
  support/match_peer.cpp support/session_peer.cpp
  support/sim_member.cpp support/sim_room.cpp support/tls_client.cpp
  fuzz/target.cpp)
target_include_directories(relan_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(relan_test_support PUBLIC relan_blur relan_lan relan_netcode relan_service relan_session relan_sim)
relan_share_precompiled(relan_test_support)

add_executable(relan_unit_tests
  unit/babo_test.cpp
  unit/blur_session_test.cpp
  unit/blur_transport_test.cpp
  unit/bulk_window_test.cpp
  unit/churn_test.cpp
  unit/client_test.cpp
  unit/datagram_test.cpp
  unit/dos_and_windows_test.cpp
  unit/fuzz_targets_test.cpp
  unit/http_test.cpp
  unit/inspect_test.cpp
  unit/limits_test.cpp
  unit/load_test.cpp
  unit/lockstep_test.cpp
  unit/membership_test.cpp
  unit/names_test.cpp
  unit/native_link_test.cpp
  unit/os_test.cpp
  unit/proxy_test.cpp
  unit/relay_extras_test.cpp
  unit/relay_test.cpp
  unit/resume_test.cpp
  unit/schedule_test.cpp
  unit/server_test.cpp
  unit/session_test.cpp
  unit/sign_in_test.cpp
  unit/stock_peer_test.cpp
  unit/stream_test.cpp
  unit/tls_test.cpp
  unit/url_test.cpp
  unit/wire_test.cpp
  unit/ws_test.cpp)
target_link_libraries(relan_unit_tests PRIVATE relan_test_support GTest::gmock GTest::gtest_main)
# Optimising the assertions would take far longer than running them.
target_compile_options(relan_unit_tests PRIVATE -O0)
relan_precompile(relan_unit_tests <gmock/gmock.h>)
add_test(NAME unit COMMAND relan_unit_tests --gtest_brief=1)

# A program of its own, since the library has a thread and state that outlast a test.
add_executable(relan_api_tests
  unit/api_exchange_test.cpp unit/api_host_test.cpp unit/api_lockstep_test.cpp unit/api_net_test.cpp
  unit/api_reckoning_test.cpp unit/api_room_test.cpp unit/api_session_test.cpp unit/api_thread_test.cpp)
target_link_libraries(relan_api_tests PRIVATE relan_api relan_test_support GTest::gmock GTest::gtest_main)
target_compile_options(relan_api_tests PRIVATE -O0)
relan_precompile(relan_api_tests <gmock/gmock.h>)
add_test(NAME api COMMAND relan_api_tests --gtest_brief=1)

# For scripts/check-babo.
add_executable(babo_reference EXCLUDE_FROM_ALL babo/reference.cpp)
target_link_libraries(babo_reference PRIVATE relan_cli relan_test_support)

if(RELAN_FUZZ)
  add_library(relan_libfuzzer OBJECT fuzz/libfuzzer.cpp)
  target_link_libraries(relan_libfuzzer PUBLIC relan_test_support)
  target_link_options(relan_libfuzzer INTERFACE -fsanitize=fuzzer)
endif()

# relan_fuzz_target(NAME [library...])
# Adds fuzz/NAME.cpp to the unit tests and, with RELAN_FUZZ, links it as fuzz_NAME.
function(relan_fuzz_target name)
  add_library(relan_fuzz_${name} OBJECT fuzz/${name}.cpp)
  target_link_libraries(relan_fuzz_${name} PUBLIC relan_test_support ${ARGN})
  relan_share_precompiled(relan_fuzz_${name})
  target_link_libraries(relan_unit_tests PRIVATE relan_fuzz_${name})
  if(RELAN_FUZZ)
    add_executable(fuzz_${name})
    target_link_libraries(fuzz_${name} PRIVATE relan_fuzz_${name} relan_libfuzzer)
  endif()
endfunction()

relan_fuzz_target(adapter_frame relan_launch)
relan_fuzz_target(admin_records relan_admin)
relan_fuzz_target(admin_token relan_admin)
relan_fuzz_target(babo_files relan_cli)
relan_fuzz_target(babo_messages relan_cli)
relan_fuzz_target(blur_datagram)
relan_fuzz_target(blur_file relan_cli)
relan_fuzz_target(blur_session)
relan_fuzz_target(car_state)
relan_fuzz_target(config_file relan_cli)
relan_fuzz_target(exchange_ops)
relan_fuzz_target(hello)
relan_fuzz_target(hosts_file relan_launch)
relan_fuzz_target(http_request)
relan_fuzz_target(http_response)
relan_fuzz_target(ipx_gateway relan_ipx)
relan_fuzz_target(lan_station)
relan_fuzz_target(lockstep_ops)
relan_fuzz_target(match_log)
relan_fuzz_target(proxy_setting)
relan_fuzz_target(relay_input)
relan_fuzz_target(request_policy)
relan_fuzz_target(request_target)
relan_fuzz_target(room_client)
relan_fuzz_target(session_ops)
relan_fuzz_target(sighting relan_inspect)
relan_fuzz_target(spx_stream relan_winsock)
relan_fuzz_target(switches relan_winsock)
relan_fuzz_target(tls_records)
relan_fuzz_target(url)
relan_fuzz_target(windows_files relan_windows)
relan_fuzz_target(winsock_packets relan_winsock)
relan_fuzz_target(ws_decoder)
