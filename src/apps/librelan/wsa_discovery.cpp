// Implements the adapter list, ping and SAP (IPX's Service Advertising Protocol) of <relan/winsock.h>.
#include "apps/librelan/wsa.h"
#include "core/winsock/icmp.h"

namespace relan::librelan {
namespace {

namespace sap = winsock::sap;

constexpr Duration kSapQueryInterval = std::chrono::milliseconds(500);

struct IcmpHandle final : OfKind<HandleKind::kIcmp> {
  uint16_t sequence = 0;
};

void write_address(Ipv4 address, relan_IP_ADDRESS_STRING& place) {
  write_text(to_string(address), place.String, sizeof place.String);
}

uint32_t list_adapters(const std::vector<winsock::AdapterInfo>& adapters, relan_IP_ADAPTER_INFO* list,
                       uint32_t& size) {
  if (adapters.empty()) return RELAN_ERROR_NO_DATA;
  const auto needed = static_cast<uint32_t>(adapters.size() * sizeof *list);
  if (list == nullptr || size < needed) {
    size = needed;
    return RELAN_ERROR_BUFFER_OVERFLOW;
  }
  for (uint32_t i = 0; i < adapters.size(); ++i) {
    const winsock::AdapterInfo& adapter = adapters[i];
    relan_IP_ADAPTER_INFO info{
        .Next = i + 1 < adapters.size() ? &list[i + 1] : nullptr,
        .ComboIndex = i + 2,  // index 1 is loopback
        .AddressLength = static_cast<uint32_t>(adapter.hardware.size()),
        .Index = i + 2,
        .Type = adapter.broadcasts ? uint32_t{RELAN_MIB_IF_TYPE_ETHERNET} : uint32_t{RELAN_MIB_IF_TYPE_PPP}};
    write_text(adapter.name, info.AdapterName, sizeof info.AdapterName);
    write_text(adapter.name, info.Description, sizeof info.Description);
    std::ranges::copy(adapter.hardware, info.Address);
    write_address(adapter.address, info.IpAddressList.IpAddress);
    write_address(adapter.netmask, info.IpAddressList.IpMask);
    write_address(kAnyAddress, info.GatewayList.IpAddress);
    write_address(kLimitedBroadcast, info.GatewayList.IpMask);
    winsock::store(info, space_of(list, size).subspan(i * sizeof info));
  }
  return 0;
}

// Passes each queued datagram to `take`. Stops and returns true as soon as `take` returns true.
bool drain(WinsockSocket& socket, const std::function<bool(ByteView, Endpoint)>& take) {
  while (socket.readiness().read) {
    Bytes packet(socket.available());
    const WinsockSocket::Received received = socket.receive(packet, 0);
    if (received.error == 0 && take(ByteView(packet).first(received.size), received.from)) return true;
  }
  return false;
}

int status_of(int error) {
  switch (error) {
    case 0: return RELAN_IP_SUCCESS;
    case RELAN_WSAETIMEDOUT: return RELAN_IP_REQ_TIMED_OUT;
    case RELAN_WSAEMSGSIZE: return RELAN_IP_PACKET_TOO_BIG;
    case RELAN_WSAEHOSTUNREACH: return RELAN_IP_DEST_HOST_UNREACHABLE;
    case RELAN_WSAENETDOWN:
    case RELAN_WSAENETUNREACH: return RELAN_IP_DEST_NET_UNREACHABLE;
    default: return RELAN_IP_GENERAL_FAILURE;
  }
}

// Returns the address that replied.
Result<Ipv4> ping(HostHandle& host, Ipv4 to, ByteView body, uint32_t timeout_ms) {
  const auto socket = host.winsock_host().open({winsock::Protocol::kEcho, RELAN_SOCK_RAW});
  if (socket.error != 0) return WsaError{socket.error};
  int error = socket.value->send(winsock::echo_request(body), Endpoint{to}, 0).error;
  const auto is_reply = [&](ByteView packet, Endpoint from) {
    const auto echoed = winsock::echo_reply_body(packet);
    to = from.address;
    return echoed && std::ranges::equal(*echoed, body);
  };
  if (error == 0)
    error = block([&] { return drain(*socket.value, is_reply); }, scheduler().after(timeout_ms));
  if (error != 0) return WsaError{error};
  return to;
}

// Returns an IP_STATUS.
int send_echo(relan_handle handle, Ipv4 to, ByteView data, MutableBytes reply, uint32_t timeout_ms) {
  const auto icmp = find_handle<IcmpHandle>(handle);
  if (!icmp || reply.empty() || to == kAnyAddress) return RELAN_ERROR_INVALID_PARAMETER;
  if (reply.size() < sizeof(relan_ICMP_ECHO_REPLY)) return RELAN_ERROR_INSUFFICIENT_BUFFER;
  const MutableBytes echoed = reply.subspan(sizeof(relan_ICMP_ECHO_REPLY));
  if (echoed.size() < data.size()) return RELAN_IP_BUF_TOO_SMALL;
  const auto host = HostHandle::ensure_started();
  if (!host) return RELAN_IP_GENERAL_FAILURE;

  Bytes body(winsock::kEchoIdSize);
  winsock::store(std::array{static_cast<uint16_t>(id_of(handle)), ++icmp->sequence}, body);
  body.insert(body.end(), data.begin(), data.end());
  const Time start = scheduler().now();
  const auto from = ping(*host, to, body, timeout_ms);
  const auto took = std::chrono::floor<std::chrono::milliseconds>(scheduler().now() - start);
  relan_ICMP_ECHO_REPLY head{.Address = winsock::to_windows(from.value),
                             .Status = static_cast<uint32_t>(status_of(from.error))};
  if (from.error == 0) {
    std::ranges::copy(ByteView(body).subspan(winsock::kEchoIdSize), echoed.begin());
    head.RoundTripTime = static_cast<uint32_t>(took.count());
    head.DataSize = static_cast<uint16_t>(data.size());
    head.Data = echoed.data();
    head.Options.Ttl = 128;
  }
  winsock::store(head, reply);
  return status_of(from.error);
}

// Repeats the query until the deadline, since a query or a response may be dropped.
Result<std::vector<sap::Advertisement>> find_services(HostHandle& host, uint16_t type, size_t limit,
                                                      Time deadline) {
  const auto socket = host.winsock_host().open({winsock::Protocol::kIpx, RELAN_SOCK_DGRAM, sap::kPacketType});
  if (socket.error != 0) return WsaError{socket.error};
  const int32_t on = 1;
  socket.value->set_option(RELAN_SOL_SOCKET, RELAN_SO_BROADCAST, view_of(&on, sizeof on));
  std::vector<sap::Advertisement> found;
  const auto note = [&](ByteView packet, Endpoint /*from*/) {
    for (const sap::Advertisement& service : sap::parse_response(packet)) {
      const bool wanted = (type == sap::kAnyType || service.type == type) && !service.going_down;
      if (wanted && found.size() < limit && std::ranges::count(found, service) == 0) found.push_back(service);
    }
    return found.size() == limit;
  };
  int error = 0;
  do {
    error = socket.value->send(sap::encode_query(type), Endpoint{kLimitedBroadcast, sap::kSocket}, 0).error;
    const Time until = std::min(deadline, scheduler().now() + kSapQueryInterval);
    if (error == 0) error = block([&] { return drain(*socket.value, note); }, until);
  } while (error == RELAN_WSAETIMEDOUT && scheduler().now() < deadline);
  if (error != 0 && error != RELAN_WSAETIMEDOUT) return WsaError{error};
  return found;
}

}  // namespace
}  // namespace relan::librelan

using namespace relan;
using namespace relan::librelan;

uint32_t relan_GetAdaptersInfo(relan_IP_ADAPTER_INFO* adapters, uint32_t* size) {
  return call<uint32_t>(RELAN_WSA_NOT_ENOUGH_MEMORY, [&]() -> uint32_t {
    if (size == nullptr) return RELAN_ERROR_INVALID_PARAMETER;
    const auto host = HostHandle::ensure_started();
    if (!host) return RELAN_ERROR_NO_DATA;
    return list_adapters(host->winsock_host().adapters(), adapters, *size);
  });
}

relan_handle relan_IcmpCreateFile() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): INVALID_HANDLE_VALUE
  void* const invalid = reinterpret_cast<void*>(intptr_t{-1});
  return wsa_call(invalid, []() -> Result<void*> {
    if (void* handle = add_handle(std::make_shared<IcmpHandle>())) return handle;
    return WsaError{RELAN_WSA_NOT_ENOUGH_MEMORY};
  });
}

int relan_IcmpCloseHandle(relan_handle icmp) {
  return wsa_call(0, [&]() -> Result<int> {
    if (!find_handle<IcmpHandle>(icmp)) return WsaError{RELAN_WSA_INVALID_HANDLE};
    handles().close(id_of(icmp));
    return 1;
  });
}

uint32_t relan_IcmpSendEcho(relan_handle icmp, uint32_t address, const void* data, uint16_t size,
                            const relan_IP_OPTION_INFORMATION* /*options*/, void* reply, uint32_t capacity,
                            uint32_t timeout_ms) {
  return wsa_call(0U, [&]() -> Result<uint32_t> {
    const int status = send_echo(icmp, winsock::from_windows(address), view_of(data, size),
                                 space_of(reply, capacity), timeout_ms);
    if (status != 0) return WsaError{status};
    return 1;
  });
}

int relan_sap_advertise(relan_SOCKET s, uint16_t type, const char* name) {
  return plain_socket_call(s, [&](SocketHandle& open) {
    return name == nullptr ? RELAN_WSAEFAULT : open.host->winsock_host().advertise(*open.socket, type, name);
  });
}

int relan_sap_find(uint16_t type, relan_sap_service* services, int capacity, uint32_t timeout_ms) {
  return host_call<int>(RELAN_SOCKET_ERROR, [&](const auto& host) -> Result<int> {
    if (services == nullptr || capacity <= 0) return WsaError{RELAN_WSAEFAULT};
    const auto found =
        find_services(*host, type, static_cast<size_t>(capacity), scheduler().after(timeout_ms));
    if (found.error != 0) return WsaError{found.error};
    for (const sap::Advertisement& service : found.value) {
      *services = {.type = service.type, .address = winsock::to_ipx(service.address)};
      write_text(service.name, services->name, sizeof services->name);
      ++services;
    }
    return static_cast<int>(found.value.size());
  });
}
