#include "core/room/protocol.h"

#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan::room {
namespace {

// WELCOME's extension fields are TLVs with a 16-bit length. Field::kVersion comes first and contains
// kSignature, so that another relay's additions are not mistaken for relan's.
enum class Field : uint8_t { kVersion = 1, kEpoch = 2, kMembers = 3, kTicket = 4, kPrekeys = 5, kUdp = 6 };
constexpr std::string_view kSignature = "relan";

constexpr size_t kMemberSize = 3;
constexpr uint8_t kExtendedFlag = 0x01;
constexpr uint8_t kAwayFlag = 0x02;
constexpr uint8_t kKeepMembershipFlag = 0x01;
constexpr uint8_t kRejoinFlag = 0x02;

uint8_t flags(bool a, uint8_t a_flag, bool b, uint8_t b_flag) {
  return static_cast<uint8_t>((a ? a_flag : 0) | (b ? b_flag : 0));
}

template <size_t Capacity>
Writer<Capacity>& begin_field(Writer<Capacity>& out, Field field, size_t length) {
  return out.u8(static_cast<uint8_t>(field)).u16(static_cast<uint16_t>(length));
}

template <size_t Capacity>
void write_member(Writer<Capacity>& out, Member member) {
  out.u8(member.index).u8(flags(member.extended, kExtendedFlag, member.away, kAwayFlag)).u8(member.tag);
}

// A stock relay omits the flags and the tag, which then read as zero.
Member read_member(Reader& reader) {
  const Index index = reader.u8();
  const uint8_t bits = reader.u8();
  return {index, (bits & kExtendedFlag) != 0, reader.u8(), (bits & kAwayFlag) != 0};
}

Ticket read_ticket(Reader& reader) {
  return {reader.array<sizeof(Token)>(), std::chrono::seconds(reader.u16())};
}

Welcome::Keyed read_prekeys(Reader& reader) {
  Welcome::Keyed keyed;
  while (reader.remaining() > 0) keyed.prekeys.push_back(reader.array<sizeof(Prekey)>());
  return keyed;
}

bool read_signature(Reader& reader) {
  if (reader.u8() != static_cast<uint8_t>(Field::kVersion)) return false;
  Reader value(reader.bytes(reader.u16()));
  return text_of(value.bytes(kSignature.size())) == kSignature && value.u8() == kVersion;
}

std::optional<Welcome::Extensions> read_extensions(Reader& reader) {
  Welcome::Extensions extensions;
  while (reader.remaining() > 0) {
    const auto field = static_cast<Field>(reader.u8());
    Reader value(reader.bytes(reader.u16()));
    if (field == Field::kEpoch) extensions.epoch = value.u64();
    if (field == Field::kTicket) extensions.ticket = read_ticket(value);
    if (field == Field::kPrekeys) extensions.keyed = read_prekeys(value);
    if (field == Field::kUdp && extensions.keyed)
      extensions.keyed->udp = {value.u64(), IpEndpoint::read(value)};
    while (field == Field::kMembers && value.remaining() > 0) {
      extensions.members.push_back(read_member(value));
      if (extensions.members.back().index == kEveryone || extensions.members.size() >= kMaxMembers) {
        return std::nullopt;
      }
    }
    if (!reader.ok() || !value.ok()) return std::nullopt;
  }
  if (extensions.keyed && extensions.keyed->prekeys.size() != extensions.members.size()) return std::nullopt;
  return extensions;
}

}  // namespace

Bytes encode(const Welcome& welcome) {
  Writer<128 + kMaxMembers*(kMemberSize + sizeof(Prekey))> out;
  out.u8(static_cast<uint8_t>(Type::kWelcome)).u8(welcome.index).u8(welcome.count);
  if (const auto& extensions = welcome.extensions) {
    begin_field(out, Field::kVersion, kSignature.size() + 1).bytes(bytes_of(kSignature)).u8(kVersion);
    begin_field(out, Field::kEpoch, sizeof extensions->epoch).u64(extensions->epoch);
    begin_field(out, Field::kMembers, extensions->members.size() * kMemberSize);
    for (const Member& member : extensions->members) write_member(out, member);
    if (const auto& ticket = extensions->ticket) {
      begin_field(out, Field::kTicket, sizeof(Token) + 2).bytes(ticket->token);
      out.u16(static_cast<uint16_t>(ticket->hold / std::chrono::seconds(1)));
    }
    if (const auto& keyed = extensions->keyed) {
      begin_field(out, Field::kPrekeys, keyed->prekeys.size() * sizeof(Prekey));
      for (const Prekey& prekey : keyed->prekeys) out.bytes(prekey);
      if (const auto& udp = keyed->udp)
        begin_field(out, Field::kUdp, 8 + IpEndpoint::kWireSize)
            .u64(udp->member_id)
            .bytes(udp->address.encode().view());
    }
  }
  return {out.view().begin(), out.view().end()};
}

std::optional<Welcome> parse_welcome(ByteView message) {
  Reader reader(message);
  if (reader.u8() != static_cast<uint8_t>(Type::kWelcome)) return std::nullopt;
  Welcome welcome{.index = reader.u8(), .count = reader.u8()};
  if (!reader.ok() || welcome.index == kEveryone || welcome.count == 0) return std::nullopt;
  if (read_signature(reader)) {
    welcome.extensions = read_extensions(reader);
    if (!welcome.extensions) return std::nullopt;
  }
  return welcome;
}

Bytes encode_join(Member member, bool for_extended_client, ByteView prekey) {
  Writer<kJoinPrekeyOffset + sizeof(Prekey)> out;
  out.u8(static_cast<uint8_t>(Type::kJoin));
  if (for_extended_client) {
    write_member(out, member);
    out.bytes(prekey);
  } else {
    out.u8(member.index);
  }
  return {out.view().begin(), out.view().end()};
}

std::optional<Member> parse_join(ByteView message) {
  Reader reader(message);
  if (reader.u8() != static_cast<uint8_t>(Type::kJoin) || reader.remaining() == 0) return std::nullopt;
  const Member member = read_member(reader);
  if (member.index == kEveryone) return std::nullopt;
  return member;
}

std::optional<Data> parse_data(ByteView message, Direction direction) {
  Reader reader(message);
  const auto type = static_cast<Type>(reader.u8());
  if (type != Type::kData && type != Type::kExtendedData) return std::nullopt;
  const bool to_client = direction == Direction::kToClient;
  Data data;
  if (type == Type::kExtendedData) data.message_class = static_cast<Class>(reader.u8());
  if (type == Type::kExtendedData || to_client) data.peer = reader.u8();
  data.payload = reader.rest();
  if (!reader.ok() || data.message_class > Class::kBulk || (to_client && data.peer == kEveryone)) {
    return std::nullopt;
  }
  return data;
}

std::optional<Class> class_of(ByteView message) {
  Reader reader(message);
  const auto type = static_cast<Type>(reader.u8());
  if (!reader.ok() || type == Type::kWelcome || type == Type::kAck || type == Type::kResume)
    return std::nullopt;
  return type == Type::kExtendedData ? static_cast<Class>(reader.u8()) : Class::kOrdered;
}

Ack encode_ack(uint32_t count) { return Ack().u8(static_cast<uint8_t>(Type::kAck)).u32(count); }

std::optional<uint32_t> parse_ack(ByteView message) {
  Reader reader(message);
  if (reader.u8() != static_cast<uint8_t>(Type::kAck)) return std::nullopt;
  const uint32_t count = reader.u32();
  return reader.ok() ? std::optional(count) : std::nullopt;
}

Writer<11> encode(const Resume& resume) {
  Writer<11> out;
  out.u8(static_cast<uint8_t>(Type::kResume)).u32(resume.attempt).u32(resume.received).u8(resume.index);
  return out.u8(flags(resume.keep_membership, kKeepMembershipFlag, resume.rejoin, kRejoinFlag));
}

std::optional<Resume> parse_resume(ByteView message) {
  Reader reader(message);
  if (reader.u8() != static_cast<uint8_t>(Type::kResume)) return std::nullopt;
  Resume resume{.attempt = reader.u32(), .received = reader.u32(), .index = reader.u8()};
  const uint8_t bits = reader.u8();
  resume.keep_membership = (bits & kKeepMembershipFlag) != 0;
  resume.rejoin = (bits & kRejoinFlag) != 0;
  return reader.ok() ? std::optional(resume) : std::nullopt;
}

Writer<4> encode_dismissal(Index index, uint16_t code) {
  return Writer<4>().u8(static_cast<uint8_t>(Type::kLeave)).u8(index).u16(code);
}

std::optional<uint16_t> parse_dismissal(ByteView message, Index own_index) {
  Reader reader(message);
  if (reader.u8() != static_cast<uint8_t>(Type::kLeave) || reader.u8() != own_index) return std::nullopt;
  const uint16_t code = reader.u16();
  return reader.ok() ? std::optional(code) : std::nullopt;
}

}  // namespace relan::room
