#include "apps/reach/dht/krpc.h"

#include "apps/reach/dht/bencode.h"
#include "core/bytes/reader.h"

namespace relan::dht {
namespace {

constexpr size_t kEndpointSize = 6;

ByteView field(ByteView dictionary, std::string_view key) {
  return bencode::as_string(bencode::find(dictionary, key));
}

template <size_t Size>
bool copy_exact(ByteView from, std::array<uint8_t, Size>& to) {
  if (from.size() == Size) std::ranges::copy(from, to.begin());
  return from.size() == Size;
}

Endpoint read_endpoint(Reader& reader) { return {Ipv4{reader.u32()}, reader.u16()}; }

// Keys must be in sorted order, so `before` and `after` are the arguments on either side of "id".
std::string query(const QueryHeader& header, std::string_view method, const std::string& before,
                  const std::string& after) {
  return "d1:ad" + before + "2:id" + bencode::string(header.sender) + after + "e1:q" +
         bencode::string(bytes_of(method)) + "2:roi1e1:t" + bencode::string(header.transaction) + "1:y1:qe";
}

std::string optional_seq(const std::string& key, uint64_t seq) {
  return seq == 0 ? "" : key + bencode::integer(seq);
}

uint32_t crc32c(uint32_t big_endian_word) {
  uint32_t crc = UINT32_MAX;
  for (int shift = 24; shift >= 0; shift -= 8) {
    crc ^= big_endian_word >> shift & 0xFF;
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0x82F63B78;
  }
  return ~crc;
}

}  // namespace

std::string Item::signed_text() const {
  return std::string("3:seq").append(bencode::integer(seq)).append("1:v").append(bencode::string(value));
}

std::optional<Reply> parse_reply(ByteView packet) {
  Reply reply;
  if (packet.size() > kMaxPacket || !bencode::is_valid(packet)) return std::nullopt;
  if (!copy_exact(field(packet, "t"), reply.transaction)) return std::nullopt;
  if (Reader ip(field(packet, "ip")); ip.remaining() == kEndpointSize) reply.seen_as = read_endpoint(ip);
  const std::string_view kind = text_of(field(packet, "y"));
  reply.is_error = kind == "e";
  if (reply.is_error) return reply;

  const ByteView body = bencode::find(packet, "r");
  if (kind != "r" || !copy_exact(field(body, "id"), reply.id)) return std::nullopt;
  Reader nodes(field(body, "nodes"));
  while (nodes.remaining() >= sizeof(NodeId) + kEndpointSize && reply.contacts.size() < kMaxContacts) {
    reply.contacts.push_back({nodes.array<sizeof(NodeId)>(), read_endpoint(nodes)});
  }
  const ByteView token = field(body, "token");
  if (token.size() <= kMaxToken) reply.token = Bytes(token.begin(), token.end());
  const ByteView value = field(body, "v");
  reply.item.value = Bytes(value.begin(), value.end());
  reply.item.seq = bencode::as_integer(bencode::find(body, "seq")).value_or(0);
  copy_exact(field(body, "sig"), reply.item.signature);
  return reply;
}

std::string ping_query(const QueryHeader& header) { return query(header, "ping", "", ""); }

std::string find_node_query(const QueryHeader& header, const NodeId& target) {
  return query(header, "find_node", "", std::string("6:target").append(bencode::string(target)));
}

std::string get_query(const QueryHeader& header, const NodeId& target, uint64_t held) {
  return query(header, "get", "", optional_seq("3:seq", held) + "6:target" + bencode::string(target));
}

std::string put_query(const QueryHeader& header, const crypto::PublicKey& key, const Item& item,
                      ByteView token, uint64_t held) {
  return query(header, "put", optional_seq("3:cas", held),
               std::string("1:k") + bencode::string(key) + "3:seq" + bencode::integer(item.seq) + "3:sig" +
                   bencode::string(item.signature) + "5:token" + bencode::string(token) + "1:v" +
                   bencode::string(item.value));
}

bool is_secure(const Contact& contact) {
  const uint32_t masked = (contact.endpoint.address.value & 0x030F3FFF) | uint32_t{contact.id.back()} << 29;
  return (crc32c(masked) ^ Reader(contact.id).u32()) >> 11 == 0;
}

}  // namespace relan::dht
