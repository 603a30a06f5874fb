// Hooks for gethostname() and the getXbyY calls, both blocking and WSAAsync.
#include "apps/windows_dll/names.h"

#include <atomic>

#include "apps/windows_dll/api_hooks.h"
#include "core/winsock/addresses.h"
#include "core/winsock/entries.h"

namespace relan::windows::dll {
namespace {

using winsock::text_or;

// Each function with a `buffer` writes a hostent, servent or protoent. Returns its size, or zero on error.
size_t write_host(const std::optional<LookupResult>& names, MutableBytes buffer) {
  if (!names) return 0;
  const winsock::HostEntry host{names->name.data(), {winsock::from_windows(names->address)}};
  return winsock::pack_entry(host, buffer);
}

template <typename Entry>
size_t write_entry(const std::optional<Entry>& entry, MutableBytes buffer) {
  if (!is_started()) return 0;
  if (!entry) return fail<size_t>(WSANO_DATA, 0);
  const size_t size = winsock::pack_entry(*entry, buffer);
  // 64-bit Windows swaps the order of s_port and s_proto.
  if (const auto portable = winsock::load<relan_servent>(buffer);
      portable && std::is_same_v<Entry, winsock::ServiceEntry>) {
    servent native{portable->s_name, portable->s_aliases};
    native.s_port = portable->s_port;
    native.s_proto = portable->s_proto;
    winsock::store(native, buffer);
  }
  return size;
}

size_t host_by_name(MutableBytes buffer, const char* name) {
  return write_host(look_up_names(BrokerCall(NameOp::kHostByName), text_or(name)), buffer);
}

size_t host_by_address(MutableBytes buffer, const char* address, int size, int family) {
  return write_host(look_up_names(BrokerCall(NameOp::kHostByAddress, 0, {family}).name_in(address, size)),
                    buffer);
}

size_t service_by_name(MutableBytes buffer, const char* name, const char* protocol) {
  return write_entry(winsock::find_service(text_or(name), text_or(protocol)), buffer);
}

size_t service_by_port(MutableBytes buffer, int port, const char* protocol) {
  return write_entry(winsock::find_service(winsock::swapped(static_cast<uint16_t>(port)), text_or(protocol)),
                     buffer);
}

size_t protocol_by_name(MutableBytes buffer, const char* name) {
  return write_entry(winsock::find_protocol(text_or(name)), buffer);
}
size_t protocol_by_number(MutableBytes buffer, int number) {
  return write_entry(winsock::find_protocol(number), buffer);
}

std::atomic<uint32_t> last_request = 0;

// The blocking and asynchronous forms of one lookup. `Kind` selects the thread's result buffer.
template <auto Resolve, typename Entry, size_t Kind, typename... Arguments>
struct Lookup {
  static Entry* WSAAPI blocking(Arguments... arguments) {
    auto& buffer = this_thread().entries[Kind];
    return Resolve(buffer, arguments...) > 0 ? reinterpret_cast<Entry*>(buffer.data()) : nullptr;
  }

  // All names in a room are known locally, so the completion message is posted at once.
  static HANDLE WSAAPI async(HWND window, u_int message, Arguments... arguments, char* buffer, int capacity) {
    if (!is_started()) return nullptr;
    const MutableBytes space = winsock::space_of(buffer, capacity);
    const size_t size = Resolve(space, arguments...);
    const int error = size == 0 ? last_error() : size > space.size() ? WSAENOBUFS : 0;
    const uint32_t request = ++last_request;
    BrokerCall(ProcessOp::kPost, 0,
               {os::number_of(window), message, request, error << 16 | static_cast<uint16_t>(size)})
        .run();
    return os::handle_from(request);
  }
};

int WSAAPI WSACancelAsyncRequest(HANDLE request) {
  if (!is_started()) return SOCKET_ERROR;
  return fail(request != nullptr && os::number_of(request) <= last_request ? WSAEALREADY : WSAEINVAL);
}

int WSAAPI gethostname(char* name, int capacity) {
  std::array<char, 256> buffer{};
  int size = std::min<int>(capacity, buffer.size());
  if (BrokerCall(NameOp::kHostName)
          .data_out(name == nullptr ? nullptr : buffer.data(), &size)
          .run_if_started() != 0)
    return SOCKET_ERROR;
  std::copy_n(buffer.data(), std::strlen(buffer.data()) + 1, name);
  return 0;
}

int WSAAPI GetHostNameW(wchar_t* name, int capacity) {
  std::array<char, 256> buffer{};
  if (dll::gethostname(name == nullptr ? nullptr : buffer.data(), capacity) != 0) return SOCKET_ERROR;
  std::copy_n(buffer.data(), std::strlen(buffer.data()) + 1, name);
  return 0;
}

}  // namespace

#define RELAN_BOTH(name, async_name, ...) \
  RELAN_HOOK_AS(name, Lookup<__VA_ARGS__>::blocking), RELAN_HOOK_AS(async_name, Lookup<__VA_ARGS__>::async)

ApiHooks name_hooks() {
  return {
      RELAN_BOTH(gethostbyname, WSAAsyncGetHostByName, host_by_name, hostent, 0, const char*),
      RELAN_BOTH(gethostbyaddr, WSAAsyncGetHostByAddr, host_by_address, hostent, 0, const char*, int, int),
      RELAN_BOTH(getservbyname, WSAAsyncGetServByName, service_by_name, servent, 1, const char*, const char*),
      RELAN_BOTH(getservbyport, WSAAsyncGetServByPort, service_by_port, servent, 1, int, const char*),
      RELAN_BOTH(getprotobyname, WSAAsyncGetProtoByName, protocol_by_name, protoent, 2, const char*),
      RELAN_BOTH(getprotobynumber, WSAAsyncGetProtoByNumber, protocol_by_number, protoent, 2, int),
      RELAN_HOOK(WSACancelAsyncRequest),
      RELAN_HOOK(gethostname),
      make_hook<decltype(dll::GetHostNameW)>("GetHostNameW", dll::GetHostNameW)};
}

}  // namespace relan::windows::dll
