#include "core/sessions/ops.h"

#include <algorithm>

#include "core/bytes/little_endian.h"
#include "core/bytes/text.h"

namespace relan::sessions {
namespace {

// The wire format of one op. `fields` has a letter for each field: t to, o owner, i id, j other, k key,
// n number, s name, l long name, p password, b player data, B any data, D description, g instance GUID,
// a application GUID. An older relan neither sends nor reads the data after a +. f is the flags.
// X, Y and Z are the optional extensions of a player or group, of a description and of a message.
struct OpLayout {
  std::array<uint8_t, 2> codes;  // in DirectPlay and in Activenet
  Op::Kind kind;
  std::string_view fields;
};

constexpr uint8_t kNoCode = 0;  // the dialect lacks this layout
constexpr auto kLayouts = std::to_array<OpLayout>({
    {{1, 1}, Op::Kind::kHere, ""},
    {{2, 2}, Op::Kind::kSession, "tDY"},
    {{3, 3}, Op::Kind::kJoin, "p"},
    {{4, 4}, Op::Kind::kAccept, "tD"},
    {{5, 5}, Op::Kind::kRefuse, "tn"},
    {{6, kNoCode}, Op::Kind::kPlayer, "islbX"},
    {{7, kNoCode}, Op::Kind::kPlayer, "toislbX"},
    {{kNoCode, 6}, Op::Kind::kPlayer, "tois"},
    {{8, 7}, Op::Kind::kGone, "i"},
    {{9, kNoCode}, Op::Kind::kData, "ibX"},
    {{kNoCode, 8}, Op::Kind::kData, "ikb"},
    {{10, 11}, Op::Kind::kMessage, "ijBZ"},
    {{11, 12}, Op::Kind::kLeave, ""},
    {{0x14, kNoCode}, Op::Kind::kGroup, "tislbX"},
    {{kNoCode, 9}, Op::Kind::kGroup, "tis"},
    {{0x15, 10}, Op::Kind::kLink, "tji"},
    {{0x0D, 0x0D}, Op::Kind::kAbout, "ga+B"},
    // 0x0E is not to be reused, because an older relan sends its password with that code.
    {{0x0F, 0x0F}, Op::Kind::kKnock, "ogn+B"},
    {{0x10, 0x10}, Op::Kind::kCatchUp, "tnB"},
    {{0x11, 0x11}, Op::Kind::kAdmit, "tnDaBY"},
    {{0x12, 0x12}, Op::Kind::kUnlink, "ji"},
    {{0x13, 0x13}, Op::Kind::kDisband, "i"},
    {{0x16, kNoCode}, Op::Kind::kRegroup, "islbX"},
    {{0x17, 0x17}, Op::Kind::kIdle, "t"},
    {{0x18, 0x18}, Op::Kind::kOffer, "tnB"},
    {{0x19, 0x19}, Op::Kind::kChallenge, "tnB"},
    {{0x1A, 0x1A}, Op::Kind::kKey, "oB"},
    {{0x1B, 0x1B}, Op::Kind::kNewPassword, "B"},
    {{0x1C, 0x1C}, Op::Kind::kAsk, "on"},
    {{0x1D, 0x1D}, Op::Kind::kGrant, "tn"},
    {{0x1E, 0x1E}, Op::Kind::kDeny, "tn"},
    {{0x1F, 0x1F}, Op::Kind::kRelease, ""},
    {{0x50, kNoCode}, Op::Kind::kPiece, "ijfnkB"},
    {{0x51, kNoCode}, Op::Kind::kNest, "ji"},
    {{0x52, kNoCode}, Op::Kind::kUnnest, "ji"},
    {{0x53, kNoCode}, Op::Kind::kEvict, "i"},
    {{0x54, kNoCode}, Op::Kind::kPeek, "tn"},
    {{0x55, kNoCode}, Op::Kind::kPreview, "tnB"},
});

constexpr uint8_t kExtensionMark = 0x58;  // the first byte of an extension

// An extension repeats only a value that is too large for its own field.
ByteView if_above(size_t limit, ByteView value) { return value.size() > limit ? value : ByteView(); }

template <typename Value>
void replace_unless_empty(Value& value, ByteView replacement) {
  if (!replacement.empty()) value.assign(replacement.begin(), replacement.end());
}

void write_entry_extension(const Dialect& dialect, const Op& op, LittleWriter& writer) {
  const ByteView name = if_above(dialect.max_name, bytes_of(op.name));
  const ByteView long_name = if_above(dialect.max_name, bytes_of(op.long_name));
  const ByteView data = if_above(dialect.max_data, op.data);
  if ((op.flags | op.other | op.address) == 0 && name.empty() && long_name.empty() && data.empty()) return;
  writer.u8(kExtensionMark).u32(op.flags).u32(op.other).u32(op.address).blob(name).blob(long_name).blob(data);
}

void write_description_extension(const Dialect& dialect, const Description& description,
                                 LittleWriter& writer) {
  const ByteView name = if_above(dialect.max_session_name, bytes_of(description.name));
  if (name.empty() && !description.is_unnamed && description.lobby_instance == Guid()) return;
  writer.u8(kExtensionMark).u8(description.is_unnamed ? 1 : 0).bytes(description.lobby_instance).blob(name);
}

void read_extension(const Dialect& dialect, char field, LittleReader& reader, Op& op) {
  if (reader.remaining() == 0 || reader.u8() != kExtensionMark) return;
  if (field == 'X') {
    op.flags = reader.u32();
    op.other = reader.u32();
    op.address = reader.u32();
    replace_unless_empty(op.name, reader.blob(dialect.extended.name));
    replace_unless_empty(op.long_name, reader.blob(dialect.extended.name));
    replace_unless_empty(op.data, reader.blob(dialect.extended.data));
  } else if (field == 'Y') {
    op.description.is_unnamed = reader.u8() != 0;
    std::ranges::copy(reader.bytes(sizeof(Guid)), op.description.lobby_instance.begin());
    replace_unless_empty(op.description.name, reader.blob(dialect.extended.name));
  } else {
    op.flags = kDroppable;
  }
}

void write_description(const Dialect& dialect, const Description& description, LittleWriter& writer) {
  writer.u32(description.flags).blob(description.instance);
  writer.number(description.max_players, dialect.number_size);
  writer.number(description.players, dialect.number_size);
  writer.blob(bytes_of(cut_utf8(description.name, dialect.max_session_name)))
      .u8(description.has_password ? 1 : 0);
  for (const uint32_t word : description.user) writer.u32(word);
}

void read_description(const Dialect& dialect, LittleReader& reader, Description& description) {
  description.flags = reader.u32();
  std::ranges::copy(reader.blob(description.instance.size()), description.instance.begin());
  description.max_players = reader.number(dialect.number_size);
  description.players = reader.number(dialect.number_size);
  description.name = text_of(reader.blob(dialect.max_session_name));
  description.has_password = reader.u8() != 0;
  for (uint32_t& word : description.user) word = reader.u32();
}

void write_field(const Dialect& dialect, char field, const Op& op, LittleWriter& writer) {
  switch (field) {
    case 't': writer.u8(op.to); break;
    case 'o': writer.u8(op.owner); break;
    case 'i': writer.number(op.id, dialect.number_size); break;
    case 'j': writer.number(op.other, dialect.number_size); break;
    case 'k': writer.u16(op.key); break;
    case 'n': writer.u32(op.number); break;
    case 'f': writer.u32(op.flags); break;
    case 's': writer.blob(bytes_of(cut_utf8(op.name, dialect.max_name))); break;
    case 'p': writer.blob(bytes_of(op.name)); break;
    case 'l': writer.blob(bytes_of(cut_utf8(op.long_name, dialect.max_name))); break;
    case 'b': writer.blob(op.data.size() > dialect.max_data ? ByteView() : op.data); break;
    case 'X': write_entry_extension(dialect, op, writer); break;
    case 'Y': write_description_extension(dialect, op.description, writer); break;
    case 'Z':
      if (op.flags == kDroppable) writer.u8(kExtensionMark);
      break;
    case 'g': writer.bytes(op.description.instance); break;
    case 'a': writer.bytes(op.description.application); break;
    case 'D': write_description(dialect, op.description, writer); break;
    default: writer.blob(op.data);
  }
}

void read_field(const Dialect& dialect, char field, LittleReader& reader, Op& op) {
  switch (field) {
    case 't': op.to = reader.u8(); break;
    case 'o': op.owner = reader.u8(); break;
    case 'i': op.id = reader.number(dialect.number_size); break;
    case 'j': op.other = reader.number(dialect.number_size); break;
    case 'k': op.key = reader.u16(); break;
    case 'n': op.number = reader.u32(); break;
    case 'f': op.flags = reader.u32(); break;
    case 'X':
    case 'Y':
    case 'Z': read_extension(dialect, field, reader, op); break;
    case 's': op.name = text_of(reader.blob(dialect.max_name)); break;
    case 'p': op.name = text_of(reader.blob(dialect.max_password)); break;
    case 'l': op.long_name = text_of(reader.blob(dialect.max_name)); break;
    case 'g': std::ranges::copy(reader.bytes(sizeof(Guid)), op.description.instance.begin()); break;
    case 'a': std::ranges::copy(reader.bytes(sizeof(Guid)), op.description.application.begin()); break;
    case 'D': read_description(dialect, reader, op.description); break;
    default:
      const ByteView data = reader.blob(field == 'b' ? dialect.max_data : kMaxMessage);
      op.data.assign(data.begin(), data.end());
  }
}

}  // namespace

// Id counters start at 1. With counter 0, a player's message would start like a LAN frame to 10.0.x.x.
const Dialect kDirectPlay{.column = 0,
                          .number_size = 4,
                          .players = {0x10000, 0x100, 1},
                          .groups = {0x20000, 0x100, 1},
                          .max_session_name = 63,
                          .max_name = 63,
                          .max_password = 63,
                          .max_data = 256,
                          .max_keys = 1,
                          .max_groups = 64,
                          .wrong_password = 0x88770154,
                          .session_full = 0x8877014A,
                          .migrate_flag = 0x4,
                          .closed_flag = 0x20,
                          .reports_stock_roster = false,
                          .extended = {.name = 1023, .data = 60 * kKiB, .message = 1'048'547}};

const Dialect kActivenet{.column = 1,
                         .number_size = 2,
                         .players = {0x0100, 16, 0},
                         .groups = {0x8000, 16, 0},
                         .max_session_name = 31,
                         .max_name = 23,
                         .max_password = 9,
                         .max_data = 512,
                         .max_keys = 8,
                         .max_groups = 8,
                         .wrong_password = 5,
                         .session_full = 3,
                         .migrate_flag = 0,
                         .closed_flag = 0,
                         .reports_stock_roster = true,
                         .extended = {.name = 0, .data = 0, .message = kMaxMessage}};

// Where a kind has two layouts, the second has a `to` field and is used for a single recipient.
Bytes encode(const Dialect& dialect, const Op& op) {
  const OpLayout* layout = nullptr;
  for (const OpLayout& candidate : kLayouts) {
    if (candidate.kind != op.kind || candidate.codes[dialect.column] == kNoCode) continue;
    if (layout == nullptr || op.to != room::kEveryone) layout = &candidate;
  }
  require(layout != nullptr);
  Bytes payload;
  LittleWriter writer(payload);
  writer.u8(layout->codes[dialect.column]);
  for (const char field : layout->fields) {
    if (field == '+' && op.data.empty()) break;
    if (field != '+') write_field(dialect, field, op, writer);
  }
  return payload;
}

std::variant<Op, Drop> decode(const Dialect& dialect, ByteView payload) {
  LittleReader reader(payload);
  const uint8_t code = reader.u8();
  for (const OpLayout& layout : kLayouts) {
    if (code == kNoCode || layout.codes[dialect.column] != code) continue;
    Op op{.kind = layout.kind};
    for (const char field : layout.fields) {
      if (field == '+' && reader.remaining() == 0) break;
      if (field != '+') read_field(dialect, field, reader, op);
    }
    if (!reader.ok()) return Drop::kMalformed;
    return op;
  }
  return Drop::kOtherProtocol;
}

}  // namespace relan::sessions
