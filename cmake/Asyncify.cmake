# Post-link script of relan_gasm_guest(): runs wasm-opt on the module.

# Asyncify doubles the size of each function with an indirect call. These functions never suspend, so they are excluded.
# A template's name starts with its return type, so no pattern may match a suspending function's return type, such as
# winsock::Result.
set(never_waiting
  crypto::* gasm::* lan::* link::* messages::* netcode::DesyncDetector::* netcode::InputHistory::*
  netcode::Lockstep::* paths::* room::* sessions::Session::handle* sim::* transport::* websocket::*
  winsock::BufferedStream::* winsock::RoomNetwork::* winsock::WinsockHost::* winsock::WinsockSocket::*
  winsock::read_* winsock::sap::*
  librelan::HandleTable::* librelan::HostHandle::HostHandle* librelan::HostHandle::create*
  librelan::HostHandle::of_this_thread* librelan::HostHandle::run* librelan::HostHandle::~* librelan::RoomHandle::*
  librelan::Runtime::notify* librelan::Runtime::refresh* librelan::Runtime::settle*
  librelan::Scheduler::try_attempts* librelan::sys::dial* librelan::sys::read_setting*)
list(TRANSFORM never_waiting PREPEND relan::)
foreach(holder __shared_ptr_emplace __tree deque list optional shared_ptr unique_ptr variant vector)
  list(APPEND never_waiting std::__2::${holder}<relan::*>::*)
endforeach()
# The out-of-memory handler and printf()'s output functions never suspend either.
list(APPEND never_waiting operator\ new* __fwritex __stdio_exit fwrite printf_core vfprintf)
# libsodium calls its ciphers through function pointers. The patterns are narrow, so that they match nothing of a game's.
list(APPEND never_waiting blake2b_* crypto_onetimeauth_poly1305* crypto_scalarmult_curve25519* crypto_stream_chacha20*
     _sodium_blake2b_* sodium_misuse)
list(JOIN never_waiting , never_waiting)

set(passes)
if(NOT NO_THREADS)
  set(passes --asyncify --pass-arg=asyncify-ignore-imports --pass-arg=asyncify-removelist@${never_waiting})
endif()
execute_process(COMMAND ${WASM_OPT} ${passes} -Os ${NAMES} ${MODULE} -o ${MODULE}
                RESULT_VARIABLE status ERROR_VARIABLE said)

# A guest need not link every module, so unmatched patterns are expected.
string(REGEX REPLACE "warning: Asyncify removelist contained a non-matching pattern[^\n]*\n" "" said "${said}")
if(NOT status EQUAL 0)
  file(REMOVE ${MODULE})
  message(FATAL_ERROR "wasm-opt failed: ${status}\n${said}")
elseif(said)
  message("${said}")
endif()
