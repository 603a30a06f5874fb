#include "games/blur/protocol/discovery.h"

namespace relan::blur {
namespace {

constexpr uint32_t kTitle = 44;  // identifies Blur, which drops a packet with any other title number
constexpr uint32_t kRequestType = 1;
constexpr uint32_t kReplyType = 2;
constexpr size_t kRequestSize = 24;
constexpr size_t kReplySize = 160;

// Only the first two fields are big-endian.
Bytes encode_header(uint32_t version, uint32_t type, const Nonce& nonce) {
  Bytes bytes;
  LittleWriter(bytes).bytes(Writer<8>().u32(version).u32(kTitle).view()).u32(type).bytes(nonce);
  return bytes;
}

// Rejects control characters, bidirectional overrides, line separators and surrogates (code >> 11 == 0x1B).
bool is_safe_to_show(uint32_t code) {
  const bool is_bidi_or_separator = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code >= 0x20 && (code < 0x7F || code > 0x9F) && code >> 11 != 0x1B && !is_bidi_or_separator;
}

std::string mismatch_text(std::string_view what, uint32_t theirs, uint32_t ours, const std::string& values) {
  return "the host's " + std::string(what) + " version is " + (theirs > ours ? "newer" : "older") + " (" +
         values + ")";
}

}  // namespace

void LanReply::set_name(std::string_view text) {
  require(text.size() <= kMaxNameLength);
  name = {};
  for (size_t i = 0; i < text.size(); ++i) name[2 * i] = static_cast<uint8_t>(text[i]);
  record_id = block_of<8>(tiger({bytes_of(text)}));
}

std::string LanReply::display_name() const {
  std::string text;
  LittleReader reader(name);
  for (uint32_t code = reader.u16(); code != 0; code = reader.u16())
    append_utf8(text, is_safe_to_show(code) ? code : 0xFFFD);
  return text;
}

std::string_view describe(ReplyFault why) {
  switch (why) {
    case ReplyFault::kLength: return "it has the wrong length";
    case ReplyFault::kTitle: return "it has another title's value";
    case ReplyFault::kType: return "it is of an unknown type";
    case ReplyFault::kNonce: return "it has the wrong nonce";
    case ReplyFault::kLate: return "it came after browsing had ended";
    case ReplyFault::kListFull: break;
  }
  return "10 games were listed already";
}

std::variant<LanRequest, LanReply, ReplyFault> parse_discovery(ByteView datagram) {
  Reader big(datagram);
  const uint32_t version = big.u32();
  const uint32_t title = big.u32();
  LittleReader reader(big.rest());
  const uint32_t type = reader.u32();
  if (!reader.ok()) return ReplyFault::kLength;
  if (title != kTitle) return ReplyFault::kTitle;
  if (type != kRequestType && type != kReplyType) return ReplyFault::kType;
  if (datagram.size() != (type == kRequestType ? kRequestSize : kReplySize)) return ReplyFault::kLength;
  const Nonce nonce = read_block<8>(reader);
  if (type == kRequestType) return LanRequest{version, nonce, reader.u32()};
  return LanReply{.network_version = version,
                  .nonce = nonce,
                  .at_14 = read_block<4>(reader),
                  .player_id = read_block<8>(reader),
                  .record_id = read_block<8>(reader),
                  .at_28 = read_block<8>(reader),
                  .name = read_block<32>(reader),
                  .at_50 = read_block<16>(reader),
                  .key = {read_block<8>(reader), read_block<16>(reader)},
                  .address = CommonAddress::read(reader),
                  .max_players = reader.u8(),
                  .players = reader.u8(),
                  .at_93 = reader.u8(),
                  .event = reader.u32(),
                  .playlist_version = reader.u16(),
                  .flags = reader.u8(),
                  .at_9b = read_block<5>(reader)};
}

Bytes encode(const LanRequest& request) {
  Bytes bytes = encode_header(request.network_version, kRequestType, request.nonce);
  LittleWriter(bytes).u32(request.slots_needed);
  return bytes;
}

Bytes encode(const LanReply& reply) {
  Bytes bytes = encode_header(reply.network_version, kReplyType, reply.nonce);
  LittleWriter writer(bytes);
  writer.bytes(reply.at_14).bytes(reply.player_id).bytes(reply.record_id).bytes(reply.at_28);
  writer.bytes(reply.name).bytes(reply.at_50).bytes(reply.key.id).bytes(reply.key.secret);
  reply.address.write(writer);
  writer.u8(reply.max_players).u8(reply.players).u8(reply.at_93).u32(reply.event);
  writer.u16(reply.playlist_version).u8(reply.flags).bytes(reply.at_9b);
  return bytes;
}

std::optional<std::string> version_problem(const LanReply& reply) {
  const auto hex = [](uint32_t version) { return to_hex(Writer<4>().u32(version).view()); };
  if (reply.network_version != kNetworkVersion) {
    return mismatch_text("network", reply.network_version, kNetworkVersion,
                         hex(reply.network_version) + ", not " + hex(kNetworkVersion));
  }
  if (reply.playlist_version == kPlaylistVersion) return std::nullopt;
  return mismatch_text("playlist", reply.playlist_version, kPlaylistVersion,
                       std::to_string(reply.playlist_version) + ", not " + std::to_string(kPlaylistVersion));
}

std::optional<ReplyFault> LanBrowser::handle_datagram(Endpoint from, ByteView datagram, Time now) {
  const auto parsed = parse_discovery(datagram);
  if (const auto* why = std::get_if<ReplyFault>(&parsed)) return *why;
  const auto* reply = std::get_if<LanReply>(&parsed);
  if (reply == nullptr) return std::nullopt;
  if (reply->nonce != request_.nonce) return ReplyFault::kNonce;
  const auto is_same = [&](const Listing& listing) { return listing.reply.is_same_game(*reply); };
  if (std::ranges::any_of(listings_, is_same)) return std::nullopt;
  if (now >= end_) return ReplyFault::kLate;
  if (listings_.size() >= kMaxListed) return ReplyFault::kListFull;
  listings_.push_back({from, *reply});
  return std::nullopt;
}

}  // namespace relan::blur
