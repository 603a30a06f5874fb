// The getXbyY calls, both those that block and those that post a message.
#include "apps/windows_dll/names.h"

#include <atomic>

#include "apps/windows_dll/exports.h"
#include "core/winsock/addresses.h"
#include "core/winsock/entries.h"

namespace relan::windows::dll {
namespace {

// Each writes its answer, and gives the size that it needs. That is zero after an error.
size_t write_host(const std::optional<Names>& names, MutableBytes buffer) {
  return names
             ? winsock::lay_out(
                   winsock::Host::Names{names->name.data(), {winsock::from_windows(names->address)}}, buffer)
             : 0;
}

template <typename Entry>
size_t write_known(const std::optional<Entry>& entry, MutableBytes buffer) {
  if (!is_started() || (!entry && fail(WSANO_DATA) != 0)) return 0;
  const size_t size = winsock::lay_out(*entry, buffer);
  // With 64 bits, Windows has two of a service's fields the other way round.
  if (const auto ours = winsock::load<relan_servent>(buffer);
      ours && std::is_same_v<Entry, winsock::Service>) {
    servent theirs{ours->s_name, ours->s_aliases};
    theirs.s_port = ours->s_port;
    theirs.s_proto = ours->s_proto;
    winsock::store(theirs, buffer);
  }
  return size;
}

std::string_view text_or_none(const char* text) { return text == nullptr ? "" : text; }

size_t host_by_name(MutableBytes buffer, const char* name) {
  return write_host(ask_names(Call(Op::kHostByName), text_or_none(name)), buffer);
}

size_t host_by_address(MutableBytes buffer, const char* address, int size, int family) {
  return write_host(ask_names(Call(Op::kHostByAddress, 0, {family}).name_in(address, size)), buffer);
}

size_t service_by_name(MutableBytes buffer, const char* name, const char* protocol) {
  return write_known(winsock::find_service(text_or_none(name), text_or_none(protocol)), buffer);
}

size_t service_by_port(MutableBytes buffer, int port, const char* protocol) {
  return write_known(
      winsock::find_service(winsock::swapped(static_cast<uint16_t>(port)), text_or_none(protocol)), buffer);
}

size_t protocol_by_name(MutableBytes buffer, const char* name) {
  return write_known(winsock::find_protocol(text_or_none(name)), buffer);
}
size_t protocol_by_number(MutableBytes buffer, int number) {
  return write_known(winsock::find_protocol(number), buffer);
}

std::atomic<uint32_t> last_request = 0;

// The two forms of one question.
template <auto Answer, typename Entry, size_t Kind, typename... Arguments>
struct Question {
  static Entry* WSAAPI now(Arguments... arguments) {
    auto& buffer = this_thread().entries[Kind];
    return Answer(buffer, arguments...) > 0 ? reinterpret_cast<Entry*>(buffer.data()) : nullptr;
  }

  // The room's names are all at hand, so the message is posted at once.
  static HANDLE WSAAPI later(HWND window, u_int message, Arguments... arguments, char* buffer, int capacity) {
    if (!is_started()) return nullptr;
    const MutableBytes space(reinterpret_cast<uint8_t*>(buffer),
                             buffer == nullptr ? 0 : static_cast<size_t>(std::max(capacity, 0)));
    const size_t size = Answer(space, arguments...);
    const int error = size == 0 ? last_error() : size > space.size() ? WSAENOBUFS : 0;
    const uint32_t request = ++last_request;
    Call(Op::kPost, 0, {os::number_of(window), message, request, error << 16 | static_cast<uint16_t>(size)})
        .run();
    return os::handle_from(request);
  }
};

int WSAAPI WSACancelAsyncRequest(HANDLE request) {
  return is_started()
             ? fail(request != nullptr && os::number_of(request) <= last_request ? WSAEALREADY : WSAEINVAL)
             : SOCKET_ERROR;
}

int WSAAPI gethostname(char* name, int capacity) {
  std::array<char, 256> own{};
  int size = std::min<int>(capacity, own.size());
  if (Call(Op::kHostName).data_out(name == nullptr ? nullptr : own.data(), &size).run_started() != 0)
    return SOCKET_ERROR;
  std::copy_n(own.data(), std::strlen(own.data()) + 1, name);
  return 0;
}

int WSAAPI GetHostNameW(wchar_t* name, int capacity) {
  std::array<char, 256> own{};
  if (dll::gethostname(name == nullptr ? nullptr : own.data(), capacity) != 0) return SOCKET_ERROR;
  std::copy_n(own.data(), std::strlen(own.data()) + 1, name);
  return 0;
}

}  // namespace

#define RELAN_BOTH(blocking, posting, ...) \
  RELAN_AS(blocking, Question<__VA_ARGS__>::now), RELAN_AS(posting, Question<__VA_ARGS__>::later)

Exports name_exports() {
  static const std::array kList{
      RELAN_BOTH(gethostbyname, WSAAsyncGetHostByName, host_by_name, hostent, 0, const char*),
      RELAN_BOTH(gethostbyaddr, WSAAsyncGetHostByAddr, host_by_address, hostent, 0, const char*, int, int),
      RELAN_BOTH(getservbyname, WSAAsyncGetServByName, service_by_name, servent, 1, const char*, const char*),
      RELAN_BOTH(getservbyport, WSAAsyncGetServByPort, service_by_port, servent, 1, int, const char*),
      RELAN_BOTH(getprotobyname, WSAAsyncGetProtoByName, protocol_by_name, protoent, 2, const char*),
      RELAN_BOTH(getprotobynumber, WSAAsyncGetProtoByNumber, protocol_by_number, protoent, 2, int),
      RELAN_OURS(WSACancelAsyncRequest),
      RELAN_OURS(gethostname),
      stand_in<decltype(dll::GetHostNameW)>("GetHostNameW", dll::GetHostNameW)};
  return kList;
}

}  // namespace relan::windows::dll
