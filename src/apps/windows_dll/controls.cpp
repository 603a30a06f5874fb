// Hooks for socket options and I/O controls.
#include "apps/windows_dll/extensions.h"
#include "apps/windows_dll/overlapped.h"
// Needs the WinSock headers above.
#include <mswsock.h>

#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/game_memory.h"
#include "apps/windows_dll/refusals.h"

namespace relan::windows::dll {
namespace {

using winsock::IoctlResult;

int log_if_unknown_option(int result, int level, int name) {
  if (result != 0 && last_error() == WSAENOPROTOOPT) log_unsupported(describe_option(level, name));
  return result;
}

// SO_OPENTYPE belongs to the thread, so the socket argument is ignored.
int WSAAPI getsockopt(SOCKET s, int level, int name, char* value, int* size) {
  if (level == SOL_SOCKET && name == SO_OPENTYPE) {
    if (!can_write(size) || *size < 4 || !can_write(value, 4)) return fail(WSAEFAULT);
    winsock::store(this_thread().open_type, winsock::space_of(value, *size = 4));
    return fail(0, 0);
  }
  if (level == SOL_SOCKET && (name == SO_PROTOCOL_INFOA || name == SO_PROTOCOL_INFOW))
    return describe_protocol(s, name == SO_PROTOCOL_INFOW, value, size);
  return log_if_unknown_option(
      BrokerCall(SocketOp::kGetOption, s, {level, name}).data_in_out(value, size).run_if_started(), level,
      name);
}

int WSAAPI setsockopt(SOCKET s, int level, int name, const char* value, int size) {
  if (level == SOL_SOCKET && name == SO_OPENTYPE) {
    if (size < 4 || !can_read(value, 4)) return fail(WSAEFAULT);
    std::memcpy(&this_thread().open_type, value, 4);
    return fail(0, 0);
  }
  if (level == SOL_SOCKET && (name == SO_UPDATE_ACCEPT_CONTEXT || name == SO_UPDATE_CONNECT_CONTEXT)) {
    const std::lock_guard lock(sockets().mutex);
    SocketState* const socket = find_socket(s);
    if (socket == nullptr) return SOCKET_ERROR;
    socket->needs_context = false;
    return fail(0, 0);
  }
  const int used = winsock::option_size(level, size);
  return log_if_unknown_option(
      BrokerCall(SocketOp::kSetOption, s, {level, name}).data_in(value, used).run_if_started(), level, name);
}

// Maps WinSock 1's IP option numbers (1 to 9) to WinSock 2's.
int winsock2_option(int level, int name) {
  constexpr std::array kNames{IP_OPTIONS,        IP_MULTICAST_IF,    IP_MULTICAST_TTL, IP_MULTICAST_LOOP,
                              IP_ADD_MEMBERSHIP, IP_DROP_MEMBERSHIP, IP_TTL,           IP_TOS,
                              IP_DONTFRAGMENT};
  if (level != IPPROTO_IP || name < 1 || name > std::ssize(kNames)) return name;
  return kNames[static_cast<size_t>(name - 1)];
}

IoctlResult write_pointer(uintptr_t value, MutableBytes output) {
  return winsock::store(value, output) ? IoctlResult{0, uint32_t{sizeof value}} : IoctlResult{WSAEFAULT};
}

IoctlResult query_extension(ByteView input, MutableBytes output) {
  const auto id = winsock::load<GUID>(input);
  if (!id) return {WSAEFAULT};
  if (void* const function = find_extension(*id))
    return write_pointer(reinterpret_cast<uintptr_t>(function), output);
  log_unsupported(describe_extension(*id));
  return {WSAEINVAL};
}

IoctlResult query_address_list(SOCKET s, MutableBytes output) {
  std::array<uint8_t, 1024> names{};
  int size = names.size();
  BrokerCall call(SocketOp::kOwnNames, s);
  if (call.data_out(names.data(), &size).run() != 0) return {last_error()};
  return winsock::write_address_list(winsock::view_of(names.data(), size), static_cast<size_t>(call.args[0]),
                                     output);
}

// The controls that return pointers are answered here. A buffer that cannot be used counts as a null pointer.
IoctlResult run_ioctl(SOCKET s, DWORD command, ByteView input, MutableBytes output, bool never_block) {
  input = input.first(std::min<size_t>(input.size(), decltype(BrokerMailbox::name)::kCapacity));
  output = output.first(std::min<size_t>(output.size(), kMaxData));
  if (!can_read(input.data(), input.size())) input = {};
  if (!can_write(output.data(), output.size())) output = {};
  if (command == SIO_GET_EXTENSION_FUNCTION_POINTER) return query_extension(input, output);
  if (command == SIO_BASE_HANDLE || command == SIO_BSP_HANDLE_SELECT || command == SIO_BSP_HANDLE_POLL)
    return write_pointer(s, output);
  if (command == SIO_ADDRESS_LIST_QUERY) return query_address_list(s, output);
  int size = static_cast<int>(output.size());
  BrokerCall call(SocketOp::kIoctl, s, {command});
  call.name_in(input.data(), static_cast<int>(input.size())).data_out(output.data(), &size);
  const int error = call.never_block(never_block).run_if_started() == 0 ? 0 : last_error();
  if (error == WSAEOPNOTSUPP && command != RELAN_SIO_IDEAL_SEND_BACKLOG_QUERY)
    log_unsupported(describe_ioctl(command));
  const bool has_size = call.args[0] >= 0 && error != WSAENETDOWN && error != WSANOTINITIALISED;
  return {error, has_size ? std::optional(static_cast<uint32_t>(call.args[0])) : std::nullopt};
}

int WSAAPI ioctlsocket(SOCKET s, long command, u_long* argument) {
  if (!is_socket(s)) return SOCKET_ERROR;
  const auto code = static_cast<DWORD>(command);
  const MutableBytes space = winsock::space_of(argument, sizeof *argument);
  // FIONBIO's argument may be a constant, in memory that cannot be written.
  const int error = run_ioctl(s, code, space, code == RELAN_FIONBIO ? MutableBytes() : space, false).error;
  return fail(error, error == 0 ? 0 : SOCKET_ERROR);
}

// Windows answers most controls in the game's process: an error then has no completion, and a completion has
// no size. The others go to the driver, and always pend.
int start_overlapped_ioctl(SOCKET s, DWORD command, ByteView input, MutableBytes output, DWORD* returned,
                           OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  const bool leaves_size = command == RELAN_SIO_KEEPALIVE_VALS && routine == nullptr;
  if (leaves_size) overlapped->Internal = STATUS_PENDING;
  const IoctlResult result = command == SIO_BASE_HANDLE
                                 ? IoctlResult{WSAEOPNOTSUPP}
                                 : run_ioctl(s, command, input, output, /*never_block=*/true);
  OverlappedOp operation{nullptr, kAddressChanged, overlapped, routine_of(routine, overlapped),
                         /*always_pends=*/true};
  IoResult outcome{result.error, result.size.value_or(0)};
  if (result.error == WSAEWOULDBLOCK) {
    operation.attempt = [](SOCKET own, OverlappedOp& /*self*/) {
      return IoResult{(BrokerCall(SocketOp::kConditions, own).run() & kAddressChanged) != 0 ? 0
                                                                                            : WSAEWOULDBLOCK};
    };
    return start_overlapped(s, operation, nullptr);
  }
  if (command != SIO_GET_INTERFACE_LIST && result.error != WSAEOPNOTSUPP) {
    if (result.size && !leaves_size) *returned = *result.size;
    if (result.error != 0) return fail(result.error);
    operation.always_pends = false;
    outcome = {};
  }
  operation.condition = 0;  // has a queue of its own, which stays empty
  operation.attempt = [outcome](SOCKET /*s*/, OverlappedOp& /*self*/) { return outcome; };
  return start_overlapped(s, operation, nullptr);
}

int WSAAPI WSAIoctl(SOCKET s, DWORD command, void* input, DWORD input_size, void* output, DWORD capacity,
                    DWORD* returned, OVERLAPPED* overlapped, LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  if (!is_socket(s)) return SOCKET_ERROR;
  if (!can_write(returned) || (overlapped != nullptr && !can_write(overlapped))) return fail(WSAEFAULT);
  const ByteView in = winsock::view_of(input, input_size);
  const MutableBytes out = winsock::space_of(output, capacity);
  if (overlapped != nullptr)
    return start_overlapped_ioctl(s, command, in, out, returned, overlapped, routine);
  const IoctlResult result = run_ioctl(s, command, in, out, /*never_block=*/false);
  if (result.size) *returned = *result.size;
  return fail(result.error, result.error == 0 ? 0 : SOCKET_ERROR);
}

}  // namespace

extern "C" int WSAAPI relan_wsock32_getsockopt(SOCKET s, int level, int name, char* value, int* size) {
  return dll::getsockopt(s, level, winsock2_option(level, name), value, size);
}

extern "C" int WSAAPI relan_wsock32_setsockopt(SOCKET s, int level, int name, const char* value, int size) {
  return dll::setsockopt(s, level, winsock2_option(level, name), value, size);
}

ApiHooks wsock32_hooks() {
  return {RELAN_HOOK_AS(getsockopt, relan_wsock32_getsockopt),
          RELAN_HOOK_AS(setsockopt, relan_wsock32_setsockopt)};
}

ApiHooks control_hooks() {
  return {RELAN_HOOK(getsockopt), RELAN_HOOK(setsockopt), RELAN_HOOK(ioctlsocket), RELAN_HOOK(WSAIoctl)};
}

}  // namespace relan::windows::dll
