#include "core/winsock/sap.h"

#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan::winsock::sap {
namespace {

constexpr uint16_t kQuery = 1;
constexpr uint16_t kResponse = 2;
constexpr uint16_t kNearestQuery = 3;
constexpr uint16_t kNearestResponse = 4;
constexpr size_t kEntrySize = 64;
constexpr uint16_t kHopsWhenDown = 16;
constexpr Endpoint kBroadcast{kLimitedBroadcast, kSocket};

}  // namespace

Bytes encode_query(uint16_t type) {
  Writer<4> out;
  out.u16(kQuery).u16(type);
  return {out.view().begin(), out.view().end()};
}

Bytes encode_response(const Advertisement& service, bool to_nearest_query) {
  std::string name = service.name.substr(0, kMaxNameLength);
  name.resize(kMaxNameLength + 1);
  Writer<2 + kEntrySize> out;
  out.u16(to_nearest_query ? kNearestResponse : kResponse).u16(service.type).bytes(bytes_of(name));
  out.u32(0).u16(0).u32(service.address.address.value).u16(service.address.port);  // network, node, socket
  out.u16(service.going_down ? kHopsWhenDown : 1);
  return {out.view().begin(), out.view().end()};
}

std::vector<Advertisement> parse_response(ByteView packet) {
  Reader reader(packet);
  const uint16_t operation = reader.u16();
  std::vector<Advertisement> services;
  while ((operation == kResponse || operation == kNearestResponse) && reader.remaining() >= kEntrySize) {
    Advertisement& service = services.emplace_back(Advertisement{.type = reader.u16()});
    std::string_view name = text_of(reader.bytes(kMaxNameLength));
    service.name = take_until(name, '\0');
    reader.skip(1 + 4 + 2);  // the name's terminator, the network number, and the node's two zero bytes
    service.address = {{reader.u32()}, reader.u16()};
    service.going_down = reader.u16() >= kHopsWhenDown;
  }
  return services;
}

int Advertiser::add(uint32_t id, Advertisement service) {
  remove(id);
  if (!port_) {
    auto port = network_.bind(Protocol::kIpx, {kAnyAddress, kSocket}, {.share = 1});
    if (port.error != 0) return port.error;
    port_ = std::move(port.value);
  }
  services_.emplace_back(id, std::move(service));
  next_broadcast_ = {};
  return 0;
}

void Advertiser::remove(uint32_t id) {
  for (auto& [owner, service] : services_) {
    service.going_down = owner == id;
    if (service.going_down) announce(service, kBroadcast);
  }
  std::erase_if(services_, [](const auto& entry) { return entry.second.going_down; });
  if (services_.empty()) port_.reset();
}

void Advertiser::run(Time now) {
  if (!port_) return;
  if (now >= next_broadcast_) {
    next_broadcast_ = now + kInterval;
    for (const auto& [owner, service] : services_) announce(service, kBroadcast);
  }
  while (const auto packet = port_->receive()) {
    Reader reader(packet->data);
    const uint16_t operation = reader.u16();
    const uint16_t type = reader.u16();
    if (!reader.ok() || (operation != kQuery && operation != kNearestQuery)) continue;
    for (const auto& [owner, service] : services_) {
      if (type == kAnyType || type == service.type)
        announce(service, packet->from, operation == kNearestQuery);
    }
  }
}

void Advertiser::announce(Advertisement service, Endpoint to, bool to_nearest_query) {
  service.address.address = network_.source_for(kLimitedBroadcast).value;
  port_->send(to, encode_response(service, to_nearest_query), kPacketType);
}

}  // namespace relan::winsock::sap
