#include "room/protocol.h"

#include "wire/reader.h"
#include "wire/writer.h"

namespace relan::room {
namespace {

// WELCOME's fields are each a type, a 16-bit length and a value. kVersion comes first, and holds a
// word of its own so that another relay's additions are not taken for ours.
enum class Field : uint8_t { kVersion = 1, kEpoch = 2, kMembers = 3 };
constexpr std::string_view kSignature = "relan";

constexpr size_t kMemberSize = 3;
constexpr uint8_t kExtendedFlag = 0x01;

template <size_t Capacity>
Writer<Capacity>& begin_field(Writer<Capacity>& out, Field field, size_t length) {
  return out.u8(static_cast<uint8_t>(field)).u16(static_cast<uint16_t>(length));
}

template <size_t Capacity>
void write_member(Writer<Capacity>& out, Member member) {
  out.u8(member.index).u8(member.extended ? kExtendedFlag : 0).u8(member.tag);
}

// The flags and the tag read as zero where a stock relay leaves them out.
Member read_member(Reader& reader) {
  return {.index = reader.u8(), .extended = (reader.u8() & kExtendedFlag) != 0, .tag = reader.u8()};
}

bool read_signature(Reader& reader) {
  if (reader.u8() != static_cast<uint8_t>(Field::kVersion)) return false;
  Reader value(reader.bytes(reader.u16()));
  return text_of(value.bytes(kSignature.size())) == kSignature && value.u8() == kVersion;
}

std::optional<Welcome::Extras> read_extras(Reader& reader) {
  Welcome::Extras extras;
  while (reader.remaining() > 0) {
    const auto field = static_cast<Field>(reader.u8());
    Reader value(reader.bytes(reader.u16()));
    if (field == Field::kEpoch) extras.epoch = value.u64();
    while (field == Field::kMembers && value.remaining() > 0) {
      extras.members.push_back(read_member(value));
      if (extras.members.back().index == kEveryone || extras.members.size() >= kMaxMembers) {
        return std::nullopt;
      }
    }
    if (!reader.ok() || !value.ok()) return std::nullopt;
  }
  return extras;
}

}  // namespace

Bytes encode(const Welcome& welcome) {
  Writer<64 + kMaxMembers * kMemberSize> out;
  out.u8(static_cast<uint8_t>(Type::kWelcome)).u8(welcome.index).u8(welcome.count);
  if (const auto& extras = welcome.extras) {
    begin_field(out, Field::kVersion, kSignature.size() + 1).bytes(bytes_of(kSignature)).u8(kVersion);
    begin_field(out, Field::kEpoch, sizeof extras->epoch).u64(extras->epoch);
    begin_field(out, Field::kMembers, extras->members.size() * kMemberSize);
    for (const Member& member : extras->members) write_member(out, member);
  }
  return {out.view().begin(), out.view().end()};
}

std::optional<Welcome> parse_welcome(ByteView message) {
  Reader reader(message);
  if (reader.u8() != static_cast<uint8_t>(Type::kWelcome)) return std::nullopt;
  Welcome welcome{.index = reader.u8(), .count = reader.u8()};
  if (!reader.ok() || welcome.index == kEveryone || welcome.count == 0) return std::nullopt;
  if (read_signature(reader)) {
    welcome.extras = read_extras(reader);
    if (!welcome.extras) return std::nullopt;
  }
  return welcome;
}

Bytes encode_join(Member member, bool for_extended_client) {
  Writer<1 + kMemberSize> out;
  out.u8(static_cast<uint8_t>(Type::kJoin));
  if (for_extended_client) {
    write_member(out, member);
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

}  // namespace relan::room
