#include "games/blur/protocol/dissector.h"

#include "core/bytes/writer.h"
#include "games/blur/protocol/cipher.h"
#include "games/blur/protocol/fragment.h"

namespace relan::blur {
namespace {

using std::to_string;

std::string hex16(uint16_t number) { return "0x" + to_hex(Writer<2>().u16(number).view()); }
std::string hex32(uint32_t number) { return "0x" + to_hex(Writer<4>().u32(number).view()); }
std::string id_text(PeerId id) { return to_hex(little_endian(id)); }  // in wire byte order

std::string key_text(const PublicKey& key) {
  return "\n  public key " + to_hex(key.x) + " " + to_hex(key.y) +
         (is_on_curve(key) ? "" : ", NOT on the curve");
}

// Names the packet types of online play, which have not been seen on a LAN. Empty for any other type.
std::string_view online_packet_name(uint8_t type) {
  switch (type) {
    case 0x0A:
    case 0x0B:
    case 0x0E: return "a probe by way of an introducer";
    case 0x14:
    case 0x15: return "NAT type discovery";
    case 0x1E:
    case 0x1F: return "public address discovery";
    case 0x28:
    case 0x29: return "a QoS probe";
    default: return {};
  }
}

std::string describe_unknown(ByteView datagram, ReplyFault as_discovery) {
  constexpr size_t kShown = 16;
  const uint8_t type = Reader(datagram).u8();
  std::string text = "not understood";
  if (datagram.size() >= 12 && as_discovery != ReplyFault::kTitle) {
    text = "a discovery packet, but " + std::string(describe(as_discovery));
  } else if ((type >= 1 && type <= 6) || type == 0x0C || type == 0x0D) {
    text = "a packet of type " + to_string(type) + " with a wrong length, version or key";
  } else if (!online_packet_name(type).empty()) {
    text = "perhaps " + std::string(online_packet_name(type));
  }
  return text + ": " + to_hex(datagram.first(std::min(datagram.size(), kShown))) +
         (datagram.size() > kShown ? "..." : "");
}

}  // namespace

bool is_recognised(ByteView datagram) {
  return !std::holds_alternative<ReplyFault>(parse_discovery(datagram)) || parse_packet(datagram).has_value();
}

bool is_blur_port(uint16_t port) {
  constexpr int kStride = 100;
  return std::ranges::any_of(std::array{kDiscoveryPort, kPeerPort, kSparePeerPort}, [&](int base) {
    return port >= base && port <= base + kStride * kMaxPlayers && (port - base) % kStride == 0;
  });
}

std::string Dissector::describe(ByteView datagram) {
  const auto found = parse_discovery(datagram);
  if (const auto* reply = std::get_if<LanReply>(&found)) return describe(*reply);
  if (const auto* request = std::get_if<LanRequest>(&found)) {
    return "Request: nonce " + to_hex(request->nonce) + ", slots needed " + to_string(request->slots_needed) +
           ", network version " + hex32(request->network_version);
  }
  const auto packet = parse_packet(datagram);
  if (!packet) return describe_unknown(datagram, std::get<ReplyFault>(found));
  return std::visit([this](const auto& parsed) { return this->describe(parsed); }, *packet);
}

std::string Dissector::remember(const SessionKey::Id& session) {
  std::erase(sessions_, session);
  sessions_.push_front(session);
  if (sessions_.size() > kMaxSessions) sessions_.pop_back();
  return "security ID " + to_hex(session);
}

std::string Dissector::describe(const LanReply& reply) {
  const bool id_matches = LittleReader(reply.player_id).u32() == reply.address.id();
  const auto problem = version_problem(reply);
  return "Reply: nonce " + to_hex(reply.nonce) + ", host \"" + reply.display_name() + "\", players " +
         to_string(reply.players) + "/" + to_string(reply.max_players) + "\n  event " + hex32(reply.event) +
         ((reply.flags & LanReply::kCustomRace) != 0 ? ", a custom race" : "") + "; network version " +
         hex32(reply.network_version) + ", playlist version " + to_string(reply.playlist_version) +
         (problem ? ": " + *problem : "") + "\n  addresses " + blur::to_string(reply.address) +
         "; NAT type " + to_string(reply.address.nat_type) + "\n  player ID " + to_hex(reply.player_id) +
         (id_matches ? "" : ", which is NOT its address's") + "; record ID " + to_hex(reply.record_id) +
         "\n  " + remember(reply.key.id) + ", key " + to_hex(reply.key.secret);
}

std::string Dissector::describe(const Probe& probe) {
  return std::string(probe.is_answer ? "Probe answer" : "Probe") + ": for " + id_text(probe.target) + " at " +
         to_string(probe.destination) + ", from " + to_string(probe.source);
}

std::string Dissector::describe(const Init& init) {
  return "Init: initiator " + hex16(init.initiator) + ", " + remember(init.session);
}

std::string Dissector::describe(const InitAck& ack) {
  return "InitAck: initiator " + hex16(ack.initiator) + " at " + to_string(ack.seen) + ", responder " +
         hex16(ack.responder) + ", ties " + hex16(ack.ties[0]) + " " + hex16(ack.ties[1]) + ", time " +
         to_string(ack.timestamp) + ", " + remember(ack.session);
}

std::string Dissector::describe(const CookieEcho& echo) {
  return "CookieEcho: tag " + hex16(echo.tag) + ", from " + id_text(echo.address.id()) + " at " +
         blur::to_string(echo.address) + ", " + remember(echo.session) + key_text(echo.key);
}

std::string Dissector::describe(const CookieAck& ack) {
  return "CookieAck: tag " + hex16(ack.tag) + ", " + remember(ack.session) + key_text(ack.key);
}

std::string Dissector::describe(const DtlsError& error) {
  return "Error " + to_string(error.code) +
         (error.code == DtlsError::kBadSession ? " (bad security ID)" : "") + ": tag " + hex16(error.tag) +
         ", " + remember(error.session);
}

// The MAC is not checked: deriving its key needs one peer's private key.
std::string Dissector::describe(const DataPacket& data) const {
  const std::string head = "Data: tag " + hex16(data.tag) + ", number " + to_string(data.counter);
  for (const SessionKey::Id& session : sessions_) {
    const Bytes packet = unmask(data, session);
    const auto fragment = Fragment::parse(packet);
    if (!fragment) continue;
    return head + ", T1: message 0x" + to_hex({&fragment->type, 1}) + ", channel " +
           to_string(fragment->channel) + (fragment->reliable ? ", reliable" : "") +
           (fragment->unsequenced ? "" : ", sequence " + to_string(fragment->sequence)) + ", " +
           to_string(fragment->payload.size()) + " of " + to_string(fragment->message_size) + " bytes" +
           (fragment->payload.empty() ? "" : "\n  " + to_hex(fragment->payload));
  }
  return head + ", " + to_string(data.size) + " protected bytes" +
         (sessions_.empty() ? ", unread for want of a security ID" : ", which are not T1 of a known session");
}

}  // namespace relan::blur
