// Implements the getXbyY and WSAAsyncGetXByY calls of <relan/winsock.h>.
#include "apps/librelan/wsa.h"
#include "core/winsock/entries.h"

namespace relan::librelan {
namespace {

// A Query is a lookup with copied arguments. Its Packer writes the result and returns the size needed.
using Packer = std::function<size_t(MutableBytes)>;
using Query = std::function<Result<Packer>(HostHandle&)>;

template <typename Entry>
Result<Packer> answer(std::optional<Entry> entry) {
  if (!entry) return WsaError{RELAN_WSANO_DATA};
  return Packer(
      [found = std::move(*entry)](MutableBytes buffer) { return winsock::pack_entry(found, buffer); });
}

Query host_by_name(const char* name) {
  return [text = std::string(text_or(name))](HostHandle& host) -> Result<Packer> {
    auto names = look_up(host, text);
    return names.error != 0 ? WsaError{names.error} : answer(std::optional(std::move(names.value)));
  };
}

Query host_by_address(const char* bytes, int size, int family) {
  return [raw_address = winsock::load<uint32_t>(view_of(bytes, size)),
          family](HostHandle& host) -> Result<Packer> {
    if (family != RELAN_AF_INET) return WsaError{RELAN_WSAEAFNOSUPPORT};
    if (!raw_address) return WsaError{RELAN_WSAEFAULT};
    const Ipv4 address = winsock::from_windows(*raw_address);
    auto name = host.winsock_host().name_of(address);
    if (!name && host.winsock_host().network().uses_resolver()) {
      const LibraryUnlock unlocked;
      name = sys::resolve_address(address);
    }
    return name ? answer(std::optional(HostEntry{*name, {address}})) : WsaError{RELAN_WSAHOST_NOT_FOUND};
  };
}

template <typename Entry>
Query known(std::optional<Entry> entry) {
  return [entry](HostHandle& /*host*/) { return answer(entry); };
}

Query service_by_name(const char* name, const char* protocol) {
  return known(winsock::find_service(text_or(name), text_or(protocol)));
}

Query service_by_port(int port, const char* protocol) {
  return known(winsock::find_service(winsock::swapped(static_cast<uint16_t>(port)), text_or(protocol)));
}

Query protocol_by_name(const char* name) { return known(winsock::find_protocol(text_or(name))); }
Query protocol_by_number(int number) { return known(winsock::find_protocol(number)); }

template <typename Entry, typename... Arguments>
Entry* query_now(Bytes ThreadObject::* storage, Query (*make)(Arguments...), Arguments... arguments) {
  return host_call<Entry*>(nullptr, [&](const auto& host) -> Result<Entry*> {
    const auto packer = make(arguments...)(*host);
    if (packer.error != 0) return WsaError{packer.error};
    // At least 1 KiB, so that later results rarely move the buffer: games keep the pointer.
    Bytes& buffer = sys::this_thread().*storage;
    buffer.resize(std::max({buffer.size(), kKiB, packer.value({})}));
    packer.value(buffer);
    return reinterpret_cast<Entry*>(buffer.data());
  });
}

struct LookupCompletion {
  void* window = nullptr;
  uint32_t message = 0;
  MutableBytes buffer;
};

void complete(HostHandle& host, const Query& query, const LookupCompletion& completion, uint32_t id) {
  const auto packer = query(host);
  const auto request = handles().find<AsyncLookup>(id);
  if (!request) return;
  request->done = true;
  const size_t size = packer.error == 0 ? packer.value(completion.buffer) : 0;
  const int error = size > completion.buffer.size() ? RELAN_WSAENOBUFS : packer.error;
  host.post({{completion.window, completion.message, id, error << 16 | static_cast<uint16_t>(size)}, id});
}

// Only the system's resolver is slow, so only lookups that may use the resolver get a thread.
bool start(const std::shared_ptr<HostHandle>& host, const Query& query, const LookupCompletion& completion,
           uint32_t id) {
  if constexpr (sys::kHasThreads) {
    if (host->winsock_host().network().uses_resolver()) {
      const auto thread = std::make_shared<ThreadObject>();
      thread->body = [=, weak = std::weak_ptr(host)] {
        return call(0U, [&] {
          if (const auto alive = weak.lock()) complete(*alive, query, completion, id);
        });
      };
      const uint32_t handle = scheduler().start(thread, 0);
      handles().close(handle);
      return handle != 0;
    }
  }
  complete(*host, query, completion, id);
  return true;
}

template <typename... Arguments>
relan_handle query_async(const LookupCompletion& completion, Query (*make)(Arguments...),
                         Arguments... arguments) {
  return host_call<void*>(nullptr, [&](const auto& host) -> Result<void*> {
    if (completion.window == nullptr) return WsaError{RELAN_WSAEINVAL};
    const uint32_t id = handles().add(std::make_shared<AsyncLookup>(*host));
    if (id != 0 && start(host, make(arguments...), completion, id)) return handle_of(id);
    handles().close(id);
    return WsaError{RELAN_WSAEWOULDBLOCK};
  });
}

}  // namespace

Result<HostEntry> look_up(HostHandle& host, std::string_view name) {
  HostEntry found = host.winsock_host().look_up(name);
  if (found.addresses.empty() && host.winsock_host().network().uses_resolver()) {
    const LibraryUnlock unlocked;
    found.addresses = sys::resolve(found.name);
  }
  host.winsock_host().trace_lookup(name, found);
  if (found.addresses.empty()) return WsaError{RELAN_WSAHOST_NOT_FOUND};
  return found;
}

}  // namespace relan::librelan

using namespace relan::librelan;

int relan_gethostname(char* name, int capacity) {
  return host_call<int>(RELAN_SOCKET_ERROR, [&](const auto& host) -> Result<int> {
    const std::string own = host->winsock_host().name();
    if (space_of(name, capacity).size() <= own.size()) return WsaError{RELAN_WSAEFAULT};
    write_text(own, name, own.size() + 1);
    return 0;
  });
}

relan_hostent* relan_gethostbyname(const char* name) {
  return query_now<relan_hostent>(&ThreadObject::host_entry, host_by_name, name);
}

relan_hostent* relan_gethostbyaddr(const char* address, int size, int family) {
  return query_now<relan_hostent>(&ThreadObject::host_entry, host_by_address, address, size, family);
}

relan_servent* relan_getservbyname(const char* name, const char* protocol) {
  return query_now<relan_servent>(&ThreadObject::service_entry, service_by_name, name, protocol);
}

relan_servent* relan_getservbyport(int port, const char* protocol) {
  return query_now<relan_servent>(&ThreadObject::service_entry, service_by_port, port, protocol);
}

relan_protoent* relan_getprotobyname(const char* name) {
  return query_now<relan_protoent>(&ThreadObject::protocol_entry, protocol_by_name, name);
}

relan_protoent* relan_getprotobynumber(int number) {
  return query_now<relan_protoent>(&ThreadObject::protocol_entry, protocol_by_number, number);
}

relan_handle relan_WSAAsyncGetHostByName(void* window, uint32_t message, const char* name, char* buffer,
                                         int capacity) {
  return query_async({window, message, space_of(buffer, capacity)}, host_by_name, name);
}

relan_handle relan_WSAAsyncGetHostByAddr(void* window, uint32_t message, const char* address, int size,
                                         int family, char* buffer, int capacity) {
  return query_async({window, message, space_of(buffer, capacity)}, host_by_address, address, size, family);
}

relan_handle relan_WSAAsyncGetServByName(void* window, uint32_t message, const char* name,
                                         const char* protocol, char* buffer, int capacity) {
  return query_async({window, message, space_of(buffer, capacity)}, service_by_name, name, protocol);
}

relan_handle relan_WSAAsyncGetServByPort(void* window, uint32_t message, int port, const char* protocol,
                                         char* buffer, int capacity) {
  return query_async({window, message, space_of(buffer, capacity)}, service_by_port, port, protocol);
}

relan_handle relan_WSAAsyncGetProtoByName(void* window, uint32_t message, const char* name, char* buffer,
                                          int capacity) {
  return query_async({window, message, space_of(buffer, capacity)}, protocol_by_name, name);
}

relan_handle relan_WSAAsyncGetProtoByNumber(void* window, uint32_t message, int number, char* buffer,
                                            int capacity) {
  return query_async({window, message, space_of(buffer, capacity)}, protocol_by_number, number);
}

int relan_WSACancelAsyncRequest(relan_handle request) {
  return host_call<int>(RELAN_SOCKET_ERROR, [&](const auto& /*host*/) -> Result<int> {
    const auto found = find_handle<AsyncLookup>(request);
    if (!found || found->done) return WsaError{found ? RELAN_WSAEALREADY : RELAN_WSAEINVAL};
    handles().close(id_of(request));
    return 0;
  });
}
