// Hooks for getaddrinfo(), GetAddrInfoEx() and getnameinfo(). relan.exe finds the IPv4 addresses, from which
// the IPv6 addresses follow.
#include <map>
#include <ranges>

#include "apps/windows_dll/addresses.h"
#include "apps/windows_dll/names.h"
#include "apps/windows_dll/text.h"
#include "core/winsock/entries.h"

namespace relan::windows::dll {
namespace {

constexpr std::array<uint8_t, 12> kIpv4MappedPrefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};

SOCKADDR_INET mapped_endpoint(uint32_t address, uint16_t port) {
  sockaddr_in6 endpoint{.sin6_family = AF_INET6, .sin6_port = port};
  std::memcpy(std::ranges::copy(kIpv4MappedPrefix, endpoint.sin6_addr.s6_addr).out, &address, sizeof address);
  return {.Ipv6 = endpoint};
}

// IPv4 comes first, because a game that takes the first result may know no other family.
std::vector<SOCKADDR_INET> endpoints_of(const LookupResult& names, const addrinfo& hints, bool has_ipv6) {
  const auto addresses = std::span(names.addresses).first(names.count);
  std::vector<SOCKADDR_INET> ipv6;
  // Windows does not count a link-local address for AI_ADDRCONFIG.
  if (has_ipv6 && hints.ai_family != AF_INET && (hints.ai_flags & AI_ADDRCONFIG) == 0) {
    for (const uint32_t address : addresses) {
      if (const auto twin = ipv6_endpoint(winsock::from_windows(address), names.port)) ipv6.push_back(*twin);
    }
  }
  const bool maps = (hints.ai_flags & AI_V4MAPPED) != 0 && (ipv6.empty() || (hints.ai_flags & AI_ALL) != 0);
  std::vector<SOCKADDR_INET> all;
  for (const uint32_t address : addresses) {
    if (hints.ai_family != AF_INET6) {
      all.push_back(ipv4_endpoint(winsock::from_windows(address), names.port));
    } else if (maps) {
      all.push_back(mapped_endpoint(address, names.port));
    }
  }
  all.insert(all.end(), ipv6.begin(), ipv6.end());
  return all;
}

// The entries that the game has not freed yet, by their addresses. Any other pointer is left alone.
struct LiveAddressInfos {
  RecursiveMutex mutex;
  std::map<const void*, std::shared_ptr<void>> entries;
};

LiveAddressInfos& live_address_infos() {
  static auto* const instance = new LiveAddressInfos;
  return *instance;
}

// MinGW declares ADDRINFOEX's ai_next with a misspelled type.
template <typename Info>
Info* next_entry(const Info& entry) {
  return reinterpret_cast<Info*>(entry.ai_next);
}

template <typename Info>
void WSAAPI free_address_info(Info* entry) {
  const std::lock_guard lock(live_address_infos().mutex);
  while (const auto owner = live_address_infos().entries.extract(entry)) entry = next_entry(*entry);
}

// The copied arguments of a lookup. `Info` is one of the four forms of addrinfo.
template <typename Info>
struct AddressInfoQuery {
  using Char = std::remove_const_t<std::remove_pointer_t<decltype(Info::ai_canonname)>>;

  struct Entry : Info {
    SOCKADDR_INET endpoint{};
    std::basic_string<Char> name;
  };

  // Clears the game's result. Returns zero or an error.
  int read(const Char* game_node, const Char* game_service, const Info* game_hints, Info** result) {
    if (!can_write(result)) return result == nullptr ? WSAEINVAL : WSAEFAULT;
    *result = nullptr;
    if (!is_null_or_text(game_node) || !is_null_or_text(game_service) ||
        (game_hints != nullptr && !can_read(game_hints)))
      return WSAEFAULT;
    if (!is_started()) return WSANOTINITIALISED;
    node = to_optional_utf8(game_node);
    service = to_optional_utf8(game_service);
    if (game_hints != nullptr)
      hints = {game_hints->ai_flags, game_hints->ai_family, game_hints->ai_socktype, game_hints->ai_protocol};
    return node || service ? 0 : WSAHOST_NOT_FOUND;
  }

  // `list` must be null. Returns zero or an error.
  int run(Info*& list) const {
    std::string name;
    const std::vector<SOCKADDR_INET> endpoints = find_endpoints(node, service, hints, &name);
    if (endpoints.empty()) return last_error();
    const std::lock_guard lock(live_address_infos().mutex);
    for (const SOCKADDR_INET& endpoint : std::views::reverse(endpoints)) {
      const auto entry =
          std::make_shared<Entry>(Entry{{0, endpoint.si_family, hints.ai_socktype, hints.ai_protocol,
                                         static_cast<size_t>(size_of_endpoint(endpoint))},
                                        endpoint,
                                        from_utf8<Char>(&endpoint == endpoints.data() ? name : "")});
      entry->ai_addr = reinterpret_cast<sockaddr*>(&entry->endpoint);
      if (!entry->name.empty()) entry->ai_canonname = entry->name.data();
      entry->ai_next = reinterpret_cast<decltype(entry->ai_next)>(std::exchange(list, entry.get()));
      live_address_infos().entries.emplace(entry.get(), entry);
    }
    return 0;
  }

  std::optional<std::string> node;
  std::optional<std::string> service;
  addrinfo hints{};
};

template <typename Info, typename Char>
int WSAAPI get_address_info(const Char* node, const Char* service, const Info* hints, Info** result) {
  AddressInfoQuery<Info> query;
  int error = query.read(node, service, hints, result);
  if (error == 0) error = query.run(*result);
  return fail(error, error);
}

template <typename Info>
void complete_address_info(const AddressInfoQuery<Info>& query, HANDLE request, Info** result,
                           OVERLAPPED* overlapped, void* routine) {
  Info* list = nullptr;
  int error = query.run(list);
  if (!claim_lookup(request)) {
    free_address_info(std::exchange(list, nullptr));
    error = WSA_E_CANCELLED;
  }
  if (!can_write(result) || !can_write(overlapped)) return free_address_info(list);
  *result = list;
  HANDLE event = overlapped->hEvent;  // the game may free `overlapped` once it has the status
  __atomic_store_n(&overlapped->Internal, static_cast<ULONG_PTR>(error), __ATOMIC_RELEASE);
  if (event != nullptr) SetEvent(event);
  if (routine != nullptr)
    reinterpret_cast<void(CALLBACK*)(DWORD, DWORD, OVERLAPPED*)>(routine)(static_cast<DWORD>(error), 0,
                                                                          overlapped);
}

// A name in the room is found at once, and the resolver of --internet has a timeout of its own.
template <typename Info, typename Char>
int WSAAPI get_address_info_ex(const Char* node, const Char* service, DWORD /*name_space*/,
                               GUID* /*provider*/, const Info* hints, Info** result, timeval* /*timeout*/,
                               OVERLAPPED* overlapped, void* routine, HANDLE* request) {
  if (overlapped == nullptr && routine == nullptr) return get_address_info(node, service, hints, result);
  AddressInfoQuery<Info> query;
  if (const int error = query.read(node, service, hints, result); error != 0) return fail(error, error);
  if (!can_write(overlapped) || (routine != nullptr && overlapped->hEvent != nullptr))
    return fail(WSAEINVAL, WSAEINVAL);
  if (request != nullptr && !can_write(request)) return fail(WSAEFAULT, WSAEFAULT);
  overlapped->Internal = WSAEINPROGRESS;
  overlapped->Pointer = static_cast<void*>(result);
  const auto has_handle = std::make_shared<RecursiveMutex>();  // the routine may free `request`
  const std::lock_guard lock(*has_handle);
  HANDLE started = start_lookup([=](HANDLE own) {
    {
      const std::lock_guard wait(*has_handle);
    }
    complete_address_info(query, own, result, overlapped, routine);
  });
  if (request != nullptr) *request = started;
  const int status = started == nullptr ? WSA_NOT_ENOUGH_MEMORY : WSA_IO_PENDING;
  return fail(status, status);
}

int WSAAPI get_address_info_result(OVERLAPPED* overlapped) {
  return can_read(overlapped) ? static_cast<int>(__atomic_load_n(&overlapped->Internal, __ATOMIC_ACQUIRE))
                              : WSAEINVAL;
}

int WSAAPI cancel_address_info(HANDLE* request) {
  return can_read(request) && claim_lookup(*request) ? 0 : WSA_INVALID_HANDLE;
}

std::optional<LookupResult> name_of_endpoint(const SOCKADDR_INET& endpoint) {
  const void* ipv4 = &endpoint.Ipv4.sin_addr;
  if (endpoint.si_family == AF_INET6) {
    const std::span bytes(endpoint.Ipv6.sin6_addr.s6_addr);
    if (!std::ranges::equal(bytes.first<kIpv4MappedPrefix.size()>(), kIpv4MappedPrefix))
      return look_up_names(BrokerCall(NameOp::kHostByIpv6).name_in(bytes.data(), bytes.size()));
    ipv4 = &bytes[kIpv4MappedPrefix.size()];
  }
  return look_up_names(BrokerCall(NameOp::kHostByAddress, 0, {AF_INET}).name_in(ipv4, sizeof(in_addr)));
}

template <typename Char>
int write_name_info(SOCKADDR_INET endpoint, std::span<Char> host, std::span<Char> service, int flags) {
  const uint16_t port = winsock::swapped(std::exchange(endpoint.Ipv4.sin_port, 0));
  const auto names =
      host.empty() || (flags & NI_NUMERICHOST) != 0 ? std::nullopt : name_of_endpoint(endpoint);
  if (!host.empty() && !names && (flags & NI_NAMEREQD) != 0) return WSAHOST_NOT_FOUND;
  const auto known = (flags & NI_NUMERICSERV) != 0
                         ? std::nullopt
                         : winsock::find_service(port, (flags & NI_DGRAM) != 0 ? "udp" : "tcp");
  const bool fits = (host.empty() || write_text(names ? names->name.data() : format_endpoint(endpoint),
                                                host.data(), host.size())) &&
                    (service.empty() || write_text(known ? std::string(known->name) : std::to_string(port),
                                                   service.data(), service.size()));
  return fits ? 0 : WSAEFAULT;
}

template <typename Char>
int WSAAPI get_name_info(const sockaddr* name, socklen_t size, Char* host, DWORD host_size, Char* service,
                         DWORD service_size, int flags) {
  const auto endpoint = copy_endpoint(name, size);
  const int error = !endpoint
                        ? last_error()
                        : write_name_info<Char>(*endpoint, {host, host == nullptr ? 0 : host_size},
                                                {service, service == nullptr ? 0 : service_size}, flags);
  return error == 0 ? 0 : fail(error, error);
}

}  // namespace

std::vector<SOCKADDR_INET> find_endpoints(const std::optional<std::string>& node,
                                          const std::optional<std::string>& service, const addrinfo& hints,
                                          std::string* canonical_name) {
  using Endpoints = std::vector<SOCKADDR_INET>;
  SOCKADDR_INET literal{};
  const bool is_ipv6 = node && hints.ai_family != AF_INET && parse_endpoint(*node, AF_INET6, literal);
  BrokerCall call(NameOp::kAddressInfo, 0,
                  {hints.ai_flags, hints.ai_family == AF_INET6 ? AF_INET : hints.ai_family, hints.ai_socktype,
                   node.has_value()});
  if (service) call.name_in(service->c_str(), static_cast<int>(service->size()));
  // For an IPv6 address, relan.exe only checks the hints and finds the port.
  const auto names = look_up_names(call, is_ipv6 ? "0.0.0.0" : node.value_or(""));
  if (!names) return {};
  if (canonical_name != nullptr && (hints.ai_flags & AI_CANONNAME) != 0)
    *canonical_name = is_ipv6 ? *node : names->name.data();
  if (is_ipv6) {
    literal.Ipv6.sin6_port = names->port;
    return {literal};
  }
  const bool is_ipv4 = node && winsock::parse_classic_address(*node);
  const Endpoints endpoints = endpoints_of(*names, hints, /*has_ipv6=*/!is_ipv4);
  return endpoints.empty() ? fail(is_ipv4 ? WSAHOST_NOT_FOUND : WSANO_DATA, Endpoints()) : endpoints;
}

ApiHooks address_info_hooks() {
  return {RELAN_HOOK_AS(getaddrinfo, get_address_info),
          RELAN_HOOK_AS(GetAddrInfoW, get_address_info),
          RELAN_HOOK_AS(GetAddrInfoExA, get_address_info_ex),
          RELAN_HOOK_AS(GetAddrInfoExW, get_address_info_ex),
          RELAN_HOOK_AS(freeaddrinfo, free_address_info),
          RELAN_HOOK_AS(FreeAddrInfoW, free_address_info),
          RELAN_HOOK_AS(FreeAddrInfoEx, free_address_info),
          RELAN_HOOK_AS(FreeAddrInfoExW, free_address_info),
          make_hook<int WSAAPI(OVERLAPPED*)>("GetAddrInfoExOverlappedResult", get_address_info_result),
          make_hook<int WSAAPI(HANDLE*)>("GetAddrInfoExCancel", cancel_address_info),
          RELAN_HOOK_AS(getnameinfo, get_name_info),
          RELAN_HOOK_AS(GetNameInfoW, get_name_info)};
}

}  // namespace relan::windows::dll
