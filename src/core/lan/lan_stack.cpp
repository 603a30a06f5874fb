#include "core/lan/lan_stack.h"

#include <algorithm>
#include <utility>

#include "core/bytes/reader.h"
#include "core/lan/names.h"

namespace relan::lan {
namespace {

bool is_stream_kind(Kind kind) { return (kind >= Kind::kSyn && kind <= Kind::kRst) || kind == Kind::kCredit; }

}  // namespace

LanStack::LanStack(transport::Transport& transport, std::string name, uint16_t features)
    : context_{.transport = transport, .features = features}, directory_(context_, std::move(name)) {
  require(is_valid_name(directory_.name()));
}

void LanStack::handle_event(const transport::Event& event, Time now) {
  if (std::holds_alternative<transport::RoomExited>(event)) {
    streams_.handle_left(room::kEveryone);
    directory_.handle_room_exited();
  }
  if (!online()) return;
  if (const auto* message = std::get_if<transport::Message>(&event)) {
    handle_data(*message, now);
  } else if (const auto* joined = std::get_if<transport::PeerJoined>(&event)) {
    // A peer that the relay did not list may use another protocol, so wait for its first LAN frame.
    if (joined->is_merged) return directory_.handle_merged(joined->peer.member, joined->was_here, now);
    if (!joined->was_unlisted) directory_.handle_joined(joined->peer.member, now);
  } else if (const auto* left = std::get_if<transport::PeerLeft>(&event)) {
    streams_.handle_left(left->peer.member.index);
    directory_.handle_left(left->peer.member.index);
  } else if (const auto* presence = std::get_if<transport::PeerPresence>(&event)) {
    directory_.handle_presence(presence->peer.member.index, presence->peer.member.away);
  } else if (std::holds_alternative<transport::RoomEntered>(event)) {
    directory_.handle_room_entered(now);
  }
}

void LanStack::handle_timeout(Time now) {
  directory_.handle_timeout(now);
  streams_.handle_timeout(now);
}

std::optional<Event> LanStack::poll_event() {
  if (next_event_ < context_.events.size()) return std::move(context_.events[next_event_++]);
  context_.events.clear();
  next_event_ = 0;
  return std::nullopt;
}

Time LanStack::next_deadline() const {
  if (next_event_ < context_.events.size()) return {};
  return std::min(directory_.next_deadline(), streams_.next_deadline());
}

void LanStack::handle_data(const transport::Message& message, Time now) {
  const room::Index from = message.from.member.index;
  if (directory_.is_off_lan(from)) return context_.drops.add(Drop::kOtherProtocol);
  const auto frame = parse_frame(message.payload);
  if (!frame || from >= kMaxMembers) return context_.drops.add(Drop::kMalformedFrame);
  directory_.add_unlisted(from, now);

  const Ipv4 destination = frame->header.destination;
  const Kind kind = frame->header.kind;
  // A stock peer does not recognize 10.0.0.255 as a broadcast, and sends to it like any other address.
  const bool may_be_for_subnet = kind == Kind::kUdp || (kind == Kind::kIp && ip_receiver_ != nullptr);
  const bool for_all =
      destination == kLimitedBroadcast || (destination == kSubnetBroadcast && may_be_for_subnet);
  if (!for_all && destination != address())
    return context_.drops.add(on_subnet(destination) ? Drop::kForAnotherMember : Drop::kOtherProtocol);
  const bool unicast_only = is_stream_kind(kind) || kind == Kind::kSpx || kind == Kind::kTcp6 ||
                            kind == Kind::kEchoRequest || kind == Kind::kEchoReply;
  if (for_all && unicast_only) return context_.drops.add(Drop::kMalformedFrame);
  if (context_.watcher) context_.watcher(address_of(from), *frame, {}, now);
  if (kind != Kind::kPlayer || listener_ == nullptr) handle_frame(from, *frame, now);
  if (listener_ != nullptr) listener_->handle_frame(from, *frame, now);
}

void LanStack::handle_frame(room::Index from, const Frame& frame, Time now) {
  if (is_stream_kind(frame.header.kind)) return streams_.handle_frame(from, frame, frame.header.kind, now);
  switch (frame.header.kind) {
    case Kind::kUdp:
    case Kind::kIpx:
    case Kind::kTypedIpx:
    case Kind::kGroupUdp: return handle_datagram(from, frame);
    case Kind::kEchoRequest:
    case Kind::kEchoReply: return handle_echo(from, frame, now);
    case Kind::kHello: return directory_.handle_hello(from, frame, now);
    case Kind::kProfile: return directory_.handle_profile(from, frame.data);
    case Kind::kSpx: return handle_wrapped_stream(from, frame, now);
    case Kind::kIp:
    case Kind::kTcp6:
      if (ip_receiver_ != nullptr) return ip_receiver_->receive(from, frame, now);
      [[fallthrough]];
    default: return context_.drops.add(Drop::kUnknownKind);
  }
}

void LanStack::handle_datagram(room::Index from, const Frame& frame) {
  const Header& header = frame.header;
  Reader reader(frame.data);
  const bool to_group = header.kind == Kind::kGroupUdp;
  const Ipv4 destination = to_group ? Ipv4{reader.u32()} : header.destination;
  const uint8_t type = header.kind == Kind::kTypedIpx ? reader.u8() : 0;
  if (!reader.ok() || (to_group && !is_group(destination))) return context_.drops.add(Drop::kMalformedFrame);
  const Datagram datagram{
      {address_of(from), header.source_port}, {destination, header.destination_port}, reader.rest()};
  if (!fits(datagram.data)) return;
  const bool ipx = header.kind == Kind::kIpx || header.kind == Kind::kTypedIpx;
  context_.events.push_back(ipx ? Event(IpxDatagram{datagram, type}) : Event(datagram));
}

void LanStack::handle_wrapped_stream(room::Index from, Frame frame, Time now) {
  Reader reader(frame.data);
  const Kind outer = std::exchange(frame.header.kind, static_cast<Kind>(reader.u8()));
  frame.data = reader.rest();
  if (!is_stream_kind(frame.header.kind)) return context_.drops.add(Drop::kMalformedFrame);
  streams_.handle_frame(from, frame, outer, now);
}

void LanStack::handle_echo(room::Index from, const Frame& frame, Time now) {
  if (frame.data.size() < kEchoIdSize) return context_.drops.add(Drop::kMalformedFrame);
  if (!fits(frame.data, kEchoIdSize + kMaxDatagram)) return;
  if (frame.header.kind == Kind::kEchoRequest) {
    send(from, encode({.destination = address_of(from), .kind = Kind::kEchoReply}), frame.data, now);
  } else if (!is_probe(frame.data)) {
    context_.events.emplace_back(EchoReply{address_of(from), frame.data});
  }
}

LanStack::Sent LanStack::send_datagram(uint16_t source_port, Endpoint to, ByteView data, Time now) {
  if (!fits(data)) return Sent::kTooLarge;
  const auto peer = is_group(to.address) && online() ? room::kEveryone : find_peer(to.address);
  if (!peer) return Sent::kUnreachable;
  if (peer != room::kEveryone || to.address == kLimitedBroadcast)
    return send(*peer, encode({to.address, to.port, source_port, Kind::kUdp}), data, now);
  // A stock peer receives a subnet broadcast as a limited broadcast, and receives no multicast.
  const Head stock = encode({kLimitedBroadcast, to.port, source_port, Kind::kUdp});
  Head extended = encode({kLimitedBroadcast, to.port, source_port, Kind::kGroupUdp});
  return broadcast(extended.u32(to.address.value), to.address.is_multicast() ? nullptr : &stock, data, now);
}

LanStack::Sent LanStack::send_ipx(uint16_t source_socket, Endpoint to, uint8_t type, ByteView data,
                                  Time now) {
  if (!fits(data)) return Sent::kTooLarge;
  const Head stock = encode({to.address, to.port, source_socket, Kind::kIpx});
  const Head extended = encode({to.address, to.port, source_socket, Kind::kTypedIpx}).u8(type);
  const auto peer = to.address == kLimitedBroadcast && online() ? room::kEveryone : find_peer(to.address);
  if (!peer) return Sent::kUnreachable;
  if (type != 0 && peer == room::kEveryone) return broadcast(extended, &stock, data, now);
  return send(*peer, type != 0 && directory_.supports_extensions(*peer) ? extended : stock, data, now);
}

LanStack::Sent LanStack::send_echo(Ipv4 to, ByteView data, Time now) {
  require(data.size() >= kEchoIdSize);
  const auto peer = find_peer(to);
  if (!peer) return Sent::kUnreachable;
  const size_t limit = directory_.supports_extensions(*peer) ? kEchoIdSize + kMaxDatagram : kMaxStockEcho;
  if (!fits(data, limit)) return Sent::kTooLarge;
  return send(*peer, encode({.destination = to, .kind = Kind::kEchoRequest}), data, now);
}

LanStack::Sent LanStack::send(room::Index to, const Head& head, ByteView data, Time now) {
  context_.send(room::Class::kDatagram, to, head, data, now);
  return Sent::kQueued;
}

// Sends each peer the extended or the stock form, never both. `stock` is null if there is no stock form.
LanStack::Sent LanStack::broadcast(const Head& extended, const Head* stock, ByteView data, Time now) {
  if (directory_.all_sent_hello()) return send(room::kEveryone, extended, data, now);
  if (!context_.transport.extended())  // this relay has no unicast
    return send(room::kEveryone, stock == nullptr ? extended : *stock, data, now);
  // Show the watcher one frame, not one per peer.
  Watcher watcher = std::exchange(context_.watcher, {});
  if (watcher) watcher(address(), parse_frame(extended.view()).value(), data, now);
  for (const auto& [peer, entry] : directory_.entries()) {
    if (const Head* head = directory_.supports_extensions(peer) ? &extended : stock)
      send(peer, *head, data, now);
  }
  context_.watcher = std::move(watcher);
  return Sent::kQueued;
}

bool LanStack::fits(ByteView data, size_t limit) {
  if (data.size() > limit) context_.drops.add(Drop::kTooLarge);
  return data.size() <= limit;
}

std::variant<StreamId, Streams::Error> LanStack::connect(uint16_t source_port, Endpoint to, Time now,
                                                         bool spx) {
  const auto peer = find_peer(to.address);
  if (!peer) return Streams::Error::kUnreachable;
  if (!context_.may_reply()) return Streams::Error::kTooMany;
  return streams_.connect({*peer, to.port, source_port, spx}, directory_.supports_extensions(*peer), now);
}

std::optional<room::Index> LanStack::find_peer(Ipv4 address) {
  const auto peer = index_of(address);
  if (online() && peer && context_.transport.roster().may_contain(*peer)) return peer;
  context_.drops.add(Drop::kAbsentAddress);
  return std::nullopt;
}

}  // namespace relan::lan
