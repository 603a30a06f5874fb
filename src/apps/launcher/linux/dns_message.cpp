#include "apps/launcher/linux/dns_message.h"

#include <arpa/nameser.h>

#include "core/bytes/reader.h"
#include "core/bytes/text.h"
#include "core/bytes/writer.h"

namespace relan::launcher::dns {
namespace {

constexpr uint16_t kResponse = 0x8000;
constexpr uint16_t kOpcodeMask = 0x7800;
constexpr uint16_t kRecursionDesired = 0x0100;
constexpr uint16_t kRecursionAvailable = 0x0080;
constexpr uint16_t kPointer = 0xC000;  // plus the offset of a name earlier in the message
// getaddrinfo() does not report a record's lifetime, so the game is told a short one.
constexpr uint32_t kLifetimeSeconds = 30;

bool is_host_label(std::string_view label) {
  const auto is_allowed = [](char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '_'; };
  return !label.empty() && label.size() <= NS_MAXLABEL && std::ranges::all_of(label, is_allowed);
}

// Returns nothing unless `name` is a host name.
Bytes encode_name(std::string_view name) {
  Bytes encoded;
  while (!name.empty()) {
    const std::string_view label = take_until(name, '.');
    if (!is_host_label(label)) return {};
    encoded.push_back(static_cast<uint8_t>(label.size()));
    encoded.insert(encoded.end(), label.begin(), label.end());
  }
  if (encoded.empty() || encoded.size() >= NS_MAXCDNAME) return {};
  encoded.push_back(0);
  return encoded;
}

}  // namespace

std::optional<Query> parse_query(ByteView message) {
  Reader reader(message);
  Query query{.id = reader.u16()};
  const uint16_t flags = reader.u16();
  const uint16_t questions = reader.u16();
  reader.skip(6);
  std::string name;
  bool is_host = true;
  for (uint8_t size = reader.u8(); size != 0; size = reader.u8()) {
    const std::string_view label = text_of(reader.bytes(size));
    name.append(name.empty() ? "" : ".").append(label);
    if (size > NS_MAXLABEL || name.size() > NS_MAXCDNAME - 2) return std::nullopt;
    is_host = is_host && is_host_label(label);
  }
  query.type = reader.u16();
  const bool is_internet = reader.u16() == ns_c_in;
  if (!reader.ok() || (flags & (kResponse | kOpcodeMask)) != 0 || questions != 1) return std::nullopt;
  query.recursion_desired = (flags & kRecursionDesired) != 0;
  query.question = message.first(message.size() - reader.remaining()).subspan(NS_HFIXEDSZ);
  if (is_host && !name.empty() && is_internet && (query.type == ns_t_a || query.type == ns_t_aaaa))
    query.host = name;
  return query;
}

Bytes answer(const Query& query, Result result, std::span<const Bytes> addresses,
             std::string_view canonical_name) {
  Bytes target;
  if (!addresses.empty()) {
    const size_t record_size = NS_RRFIXEDSZ + 2 + addresses.front().size();
    size_t room = kMaxAnswerSize - NS_HFIXEDSZ - query.question.size();
    if (!equals_ignoring_case(canonical_name, query.host.value_or(""))) target = encode_name(canonical_name);
    const size_t alias_size = NS_RRFIXEDSZ + 2 + target.size();
    if (alias_size + record_size > room) target.clear();
    if (!target.empty()) room -= alias_size;
    addresses = addresses.first(std::min(addresses.size(), room / record_size));
  }
  Bytes message;
  const auto append = [&](ByteView bytes) { message.insert(message.end(), bytes.begin(), bytes.end()); };
  const auto add_record = [&](size_t owner, uint16_t type, ByteView data) {
    Writer<12> head;
    head.u16(static_cast<uint16_t>(kPointer | owner)).u16(type).u16(ns_c_in).u32(kLifetimeSeconds);
    append(head.u16(static_cast<uint16_t>(data.size())).view());
    append(data);
  };

  const int flags = kResponse | kRecursionAvailable | (query.recursion_desired ? kRecursionDesired : 0) |
                    static_cast<uint8_t>(result);
  const size_t records = addresses.size() + (target.empty() ? 0 : 1);
  Writer<NS_HFIXEDSZ> header;
  header.u16(query.id).u16(static_cast<uint16_t>(flags)).u16(1).u16(static_cast<uint16_t>(records)).u32(0);
  append(header.view());
  append(query.question);
  size_t owner = NS_HFIXEDSZ;
  if (!target.empty()) {
    add_record(owner, ns_t_cname, target);
    owner = message.size() - target.size();
  }
  for (const Bytes& address : addresses) add_record(owner, query.type, address);
  return message;
}

}  // namespace relan::launcher::dns
