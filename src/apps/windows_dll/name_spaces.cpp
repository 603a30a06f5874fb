// Hooks for WinSock 2's name spaces. The only query that has a result is the list of networks (NS_NLA).
#include <map>

#include "apps/windows_dll/names.h"
#include "apps/windows_dll/text.h"

namespace relan::windows::dll {
namespace {

constexpr DWORD kNetworkLocationNameSpace = 15;  // NS_NLA
constexpr std::string_view kNetworkName = "relan";

// A struct together with the string that it points to.
template <typename Head, typename Char>
struct WithNetworkName {
  Char* write_name() {
    write_text(kNetworkName, name.data(), name.size());
    return name.data();
  }

  Head head;
  std::array<Char, kNetworkName.size() + 1> name;
};

// Zeroes the game's buffer for a result. If the buffer is too small, returns null and asks for more.
template <typename Output>
Output* reserve_result(void* buffer, DWORD* size) {
  if (!can_write(size)) return nullptr;
  if (*size >= sizeof(Output) && can_write(buffer, sizeof(Output)))
    return static_cast<Output*>(std::memset(buffer, 0, sizeof(Output)));
  *size = sizeof(Output);
  return nullptr;
}

template <typename Info, typename Char>
int WSAAPI list_name_spaces(DWORD* size, Info* list) {
  auto* const out = reserve_result<WithNetworkName<std::array<Info, 2>, Char>>(list, size);
  if (out == nullptr) return fail(WSAEFAULT);
  Char* const name = out->write_name();
  out->head = {{{{}, NS_DNS, TRUE, 0, name}, {{}, kNetworkLocationNameSpace, TRUE, 0, name}}};
  return static_cast<int>(out->head.size());
}

struct NetworkQueries {
  static constexpr size_t kMaxOpen = 256;

  RecursiveMutex mutex;
  std::map<HANDLE, bool> is_exhausted;  // by the query's handle
  uint32_t last_handle = 0;
};

NetworkQueries& network_queries() {
  static auto* const instance = new NetworkQueries;
  return *instance;
}

template <typename Query>
int WSAAPI begin_service_lookup(Query* query, DWORD /*flags*/, HANDLE* handle) {
  if (!is_started()) return SOCKET_ERROR;
  if (!can_read(query) || !can_write(handle)) return fail(WSAEFAULT);
  if (query->dwSize < sizeof *query) return fail(WSAEINVAL);
  if (query->dwNameSpace != kNetworkLocationNameSpace &&
      (query->dwNameSpace != NS_ALL || query->lpServiceClassId != nullptr)) {
    log_unsupported("WSALookupServiceBegin");
    return fail(WSASERVICE_NOT_FOUND);
  }
  NetworkQueries& queries = network_queries();
  const std::lock_guard lock(queries.mutex);
  if (queries.is_exhausted.size() == NetworkQueries::kMaxOpen) return fail(WSA_NOT_ENOUGH_MEMORY);
  *handle = os::handle_from(++queries.last_handle);
  queries.is_exhausted[*handle] = false;
  return 0;
}

template <typename Query, typename Char>
int WSAAPI continue_service_lookup(HANDLE handle, DWORD /*flags*/, DWORD* size, Query* result) {
  const std::lock_guard lock(network_queries().mutex);
  const auto query = network_queries().is_exhausted.find(handle);
  if (query == network_queries().is_exhausted.end()) return fail(WSA_INVALID_HANDLE);
  if (query->second) return fail(WSA_E_NO_MORE);
  auto* const out = reserve_result<WithNetworkName<Query, Char>>(result, size);
  if (out == nullptr) return fail(WSAEFAULT);
  out->head.dwSize = sizeof(Query);
  out->head.lpszServiceInstanceName = out->write_name();
  out->head.dwNameSpace = kNetworkLocationNameSpace;
  query->second = true;
  return 0;
}

int WSAAPI WSALookupServiceEnd(HANDLE handle) {
  const std::lock_guard lock(network_queries().mutex);
  return network_queries().is_exhausted.erase(handle) > 0 ? 0 : fail(WSA_INVALID_HANDLE);
}

}  // namespace

ApiHooks name_space_hooks() {
  return {RELAN_HOOK_AS(WSAEnumNameSpaceProvidersA, list_name_spaces<WSANAMESPACE_INFOA, char>),
          RELAN_HOOK_AS(WSAEnumNameSpaceProvidersW, list_name_spaces<WSANAMESPACE_INFOW, wchar_t>),
          RELAN_HOOK_AS(WSALookupServiceBeginA, begin_service_lookup),
          RELAN_HOOK_AS(WSALookupServiceBeginW, begin_service_lookup),
          RELAN_HOOK_AS(WSALookupServiceNextA, continue_service_lookup<WSAQUERYSETA, char>),
          RELAN_HOOK_AS(WSALookupServiceNextW, continue_service_lookup<WSAQUERYSETW, wchar_t>),
          RELAN_HOOK(WSALookupServiceEnd)};
}

}  // namespace relan::windows::dll
