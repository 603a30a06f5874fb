#include "core/sessions/ops.h"

#include <algorithm>

#include "core/bytes/little_endian.h"

namespace relan::sessions {
namespace {

// t to, o owner, i id, j other, k key, n number, s name, l long name, p password, b a player's data,
// B any data, D the description, g its instance, a its application.
constexpr std::array<Dialect::Layout, 7> kOurs{{
    {0x0D, Op::Kind::kAbout, "ga"},
    {0x0E, Op::Kind::kPassword, "tp"},
    {0x0F, Op::Kind::kKnock, "ogn"},
    {0x10, Op::Kind::kCatchUp, "tnB"},
    {0x11, Op::Kind::kAdmit, "tnDaB"},
    {0x12, Op::Kind::kUnlink, "ji"},
    {0x13, Op::Kind::kDisband, "i"},
}};

constexpr std::array<Dialect::Layout, 14> kDirectPlayLayouts{{
    {1, Op::Kind::kHere, ""},
    {2, Op::Kind::kSession, "tD"},
    {3, Op::Kind::kJoin, "p"},
    {4, Op::Kind::kAccept, "tD"},
    {5, Op::Kind::kRefuse, "tn"},
    {6, Op::Kind::kPlayer, "islb"},
    {7, Op::Kind::kPlayer, "toislb"},
    {8, Op::Kind::kGone, "i"},
    {9, Op::Kind::kData, "ib"},
    {10, Op::Kind::kMessage, "ijB"},
    {11, Op::Kind::kLeave, ""},
    {0x14, Op::Kind::kGroup, "tislb"},
    {0x15, Op::Kind::kLink, "tji"},
    {0x16, Op::Kind::kRegroup, "islb"},
}};

constexpr std::array<Dialect::Layout, 12> kActivenetLayouts{{
    {1, Op::Kind::kHere, ""},
    {2, Op::Kind::kSession, "tD"},
    {3, Op::Kind::kJoin, "p"},
    {4, Op::Kind::kAccept, "tD"},
    {5, Op::Kind::kRefuse, "tn"},
    {6, Op::Kind::kPlayer, "tois"},
    {7, Op::Kind::kGone, "i"},
    {8, Op::Kind::kData, "ikb"},
    {9, Op::Kind::kGroup, "tis"},
    {10, Op::Kind::kLink, "tji"},
    {11, Op::Kind::kMessage, "ijB"},
    {12, Op::Kind::kLeave, ""},
}};

template <typename Test>
const Dialect::Layout* find_layout(const Dialect& dialect, Test test) {
  for (const std::span<const Dialect::Layout> layouts :
       {dialect.layouts, std::span<const Dialect::Layout>(kOurs)}) {
    if (const auto found = std::ranges::find_if(layouts, test); found != layouts.end()) return &*found;
  }
  return nullptr;
}

void write_description(const Dialect& dialect, const Description& description, LittleWriter& writer) {
  writer.u32(description.flags).blob(description.instance);
  writer.number(description.max_players, dialect.number_size)
      .number(description.players, dialect.number_size);
  writer.blob(bytes_of(description.name)).u8(description.has_password ? 1 : 0);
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
    case 's':
    case 'p': writer.blob(bytes_of(op.name)); break;
    case 'l': writer.blob(bytes_of(op.long_name)); break;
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

// No counter is 0, since that player's messages would be LAN frames.
const Dialect kDirectPlay{.layouts = kDirectPlayLayouts,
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
                          .no_room = 0x8877014A,
                          .migrate_flag = 0x4,
                          .closed_flag = 0x20,
                          .tells_of_catch_up = false};

const Dialect kActivenet{.layouts = kActivenetLayouts,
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
                         .no_room = 3,
                         .migrate_flag = 0,
                         .closed_flag = 0,
                         .tells_of_catch_up = true};

// A kind with two layouts has the second for one member. Activenet's PDATA cannot say whom it is for.
Bytes encode(const Dialect& dialect, const Op& op) {
  const auto is_kind = [&](const Dialect::Layout& one) { return one.kind == op.kind; };
  const auto is_directed = [&](const Dialect::Layout& one) {
    return is_kind(one) && one.fields.starts_with('t');
  };
  const Dialect::Layout* layout = op.to == room::kEveryone ? nullptr : find_layout(dialect, is_directed);
  if (layout == nullptr) layout = find_layout(dialect, is_kind);
  require(layout != nullptr);
  Bytes payload;
  LittleWriter writer(payload);
  writer.u8(layout->code);
  for (const char field : layout->fields) write_field(dialect, field, op, writer);
  return payload;
}

std::variant<Op, Drop> decode(const Dialect& dialect, ByteView payload) {
  LittleReader reader(payload);
  const Dialect::Layout* layout =
      find_layout(dialect, [code = reader.u8()](const auto& one) { return one.code == code; });
  if (layout == nullptr) return Drop::kOtherProtocol;
  Op op{.kind = layout->kind};
  for (const char field : layout->fields) read_field(dialect, field, reader, op);
  if (!reader.ok()) return Drop::kMalformed;
  return op;
}

}  // namespace relan::sessions
