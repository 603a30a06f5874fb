// Hooks for gethostname() and the getXbyY calls, both blocking and WSAAsync.
#include "apps/windows_dll/names.h"

#include <set>

#include "apps/windows_dll/text.h"
#include "core/winsock/entries.h"

namespace relan::windows::dll {
namespace {

using winsock::text_or;

struct RunningLookups {
  static constexpr size_t kMaxThreads = 64;

  RecursiveMutex mutex;
  std::set<HANDLE> unclaimed;
  size_t threads = 0;
  uint32_t last_handle = 0;
};

RunningLookups& running_lookups() {
  static auto* const instance = new RunningLookups;
  return *instance;
}

// A lookup with copied arguments. On failure, returns nullopt and sets the last error.
template <typename Entry>
using EntryQuery = std::function<std::optional<Entry>()>;

template <typename Entry>
EntryQuery<Entry> known_entry(const std::optional<Entry>& entry, int error = WSANO_DATA) {
  return [=] { return entry ? entry : fail(error, entry); };
}

std::optional<winsock::HostEntry> host_entry_of(const std::optional<LookupResult>& names) {
  if (!names) return std::nullopt;
  winsock::HostEntry host{names->name.data()};
  for (const uint32_t address : std::span(names->addresses).first(names->count))
    host.addresses.push_back(winsock::from_windows(address));
  return host;
}

EntryQuery<winsock::HostEntry> host_by_name(const char* name) {
  if (!is_null_or_text(name)) return known_entry<winsock::HostEntry>({}, WSAEFAULT);
  return [text = std::string(text_or(name))] {
    return host_entry_of(look_up_names(BrokerCall(NameOp::kHostByName), text));
  };
}

EntryQuery<winsock::HostEntry> host_by_address(const char* bytes, int size, int family) {
  const bool is_whole = size >= 4 && can_read(bytes, 4);
  return [address = std::string(is_whole ? bytes : "", is_whole ? 4 : 0), family] {
    BrokerCall call(NameOp::kHostByAddress, 0, {family});
    return host_entry_of(look_up_names(call.name_in(address.data(), static_cast<int>(address.size()))));
  };
}

EntryQuery<winsock::ServiceEntry> service_by_name(const char* name, const char* protocol) {
  if (!is_null_or_text(name) || !is_null_or_text(protocol))
    return known_entry<winsock::ServiceEntry>({}, WSAEFAULT);
  return known_entry(winsock::find_service(text_or(name), text_or(protocol)));
}

EntryQuery<winsock::ServiceEntry> service_by_port(int port, const char* protocol) {
  if (!is_null_or_text(protocol)) return known_entry<winsock::ServiceEntry>({}, WSAEFAULT);
  return known_entry(winsock::find_service(winsock::swapped(static_cast<uint16_t>(port)), text_or(protocol)));
}

EntryQuery<winsock::ProtocolName> protocol_by_name(const char* name) {
  if (!is_null_or_text(name)) return known_entry<winsock::ProtocolName>({}, WSAEFAULT);
  return known_entry(winsock::find_protocol(text_or(name)));
}

EntryQuery<winsock::ProtocolName> protocol_by_number(int number) {
  return known_entry(winsock::find_protocol(number));
}

// Writes a hostent, servent or protoent, and returns the size that it needs.
template <typename Entry>
size_t write_entry(const Entry& entry, MutableBytes buffer) {
  const size_t size = winsock::pack_entry(entry, buffer);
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

// Returns the lParam of a WSAAsync call's message: the error, and the size that the entry needs.
template <typename Entry>
int deliver_entry(const std::optional<Entry>& entry, int error, MutableBytes buffer) {
  if (!entry) return error << 16;
  if (!can_write(buffer.data(), buffer.size())) return WSAEFAULT << 16;
  const size_t size = write_entry(*entry, buffer);
  return (size > buffer.size() ? WSAENOBUFS : 0) << 16 | static_cast<uint16_t>(size);
}

// The blocking and asynchronous forms of one lookup. `Kind` selects the thread's result buffer.
template <auto MakeQuery, typename Entry, size_t Kind, typename... Arguments>
struct Lookup {
  static Entry* WSAAPI blocking(Arguments... arguments) {
    const auto entry = is_started() ? MakeQuery(arguments...)() : std::nullopt;
    if (!entry) return nullptr;
    auto& buffer = this_thread().entries[Kind];
    write_entry(*entry, buffer);
    return reinterpret_cast<Entry*>(buffer.data());
  }

  static HANDLE WSAAPI async(HWND window, u_int message, Arguments... arguments, char* buffer, int capacity) {
    if (!is_started()) return nullptr;
    const auto lookup = [=, query = MakeQuery(arguments...)](HANDLE request) {
      const auto entry = query();
      const int error = last_error();
      if (!claim_lookup(request)) return;
      const int outcome = deliver_entry(entry, error, winsock::space_of(buffer, capacity));
      BrokerCall(ProcessOp::kPost, 0, {os::number_of(window), message, os::number_of(request), outcome})
          .run();
    };
    HANDLE request = start_lookup(lookup);
    return request != nullptr ? request : fail(WSAEWOULDBLOCK, request);
  }
};

int WSAAPI WSACancelAsyncRequest(HANDLE request) {
  if (!is_started()) return SOCKET_ERROR;
  if (claim_lookup(request)) return 0;
  const std::lock_guard lock(running_lookups().mutex);
  const bool was_valid = request != nullptr && os::number_of(request) <= running_lookups().last_handle;
  return fail(was_valid ? WSAEALREADY : WSAEINVAL);
}

template <typename Char>
int WSAAPI get_host_name(Char* name, int capacity) {
  std::array<char, 256> own{};
  int size = own.size();
  if (BrokerCall(NameOp::kHostName).data_out(own.data(), &size).run_if_started() != 0) return SOCKET_ERROR;
  return write_text(own.data(), name, static_cast<size_t>(std::max(capacity, 0))) ? 0 : fail(WSAEFAULT);
}

}  // namespace

HANDLE start_lookup(std::function<void(HANDLE)> lookup) {
  RunningLookups& running = running_lookups();
  const std::lock_guard lock(running.mutex);
  HANDLE request = os::handle_from(++running.last_handle);
  const auto run = [&running, request, own = std::move(lookup)] {
    own(request);
    const std::lock_guard relock(running.mutex);
    --running.threads;
  };
  if (running.threads == RunningLookups::kMaxThreads || !start_thread(run)) return nullptr;
  ++running.threads;
  running.unclaimed.insert(request);
  return request;
}

bool claim_lookup(HANDLE request) {
  const std::lock_guard lock(running_lookups().mutex);
  return running_lookups().unclaimed.erase(request) > 0;
}

#define RELAN_BOTH(name, async_name, ...) \
  RELAN_HOOK_AS(name, Lookup<__VA_ARGS__>::blocking), RELAN_HOOK_AS(async_name, Lookup<__VA_ARGS__>::async)

ApiHooks name_hooks() {
  ApiHooks hooks{
      RELAN_BOTH(gethostbyname, WSAAsyncGetHostByName, host_by_name, hostent, 0, const char*),
      RELAN_BOTH(gethostbyaddr, WSAAsyncGetHostByAddr, host_by_address, hostent, 0, const char*, int, int),
      RELAN_BOTH(getservbyname, WSAAsyncGetServByName, service_by_name, servent, 1, const char*, const char*),
      RELAN_BOTH(getservbyport, WSAAsyncGetServByPort, service_by_port, servent, 1, int, const char*),
      RELAN_BOTH(getprotobyname, WSAAsyncGetProtoByName, protocol_by_name, protoent, 2, const char*),
      RELAN_BOTH(getprotobynumber, WSAAsyncGetProtoByNumber, protocol_by_number, protoent, 2, int),
      RELAN_HOOK(WSACancelAsyncRequest),
      RELAN_HOOK_AS(gethostname, get_host_name),
      make_hook<int WSAAPI(wchar_t*, int)>("GetHostNameW", get_host_name)};
  for (const auto list : {address_info_hooks, connect_by_name_hooks, name_space_hooks})
    std::ranges::copy(list(), std::back_inserter(hooks));
  return hooks;
}

}  // namespace relan::windows::dll
