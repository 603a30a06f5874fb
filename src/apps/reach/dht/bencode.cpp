#include "apps/reach/dht/bencode.h"

#include "core/bytes/reader.h"
#include "core/bytes/text.h"

namespace relan::dht::bencode {
namespace {

// Returns 0 at the end of the input.
inline char peek(Reader reader) { return static_cast<char>(reader.u8()); }

std::optional<uint64_t> read_number(Reader& reader, char terminator) {
  uint64_t value = 0;
  if (!is_digit(peek(reader))) return std::nullopt;
  while (is_digit(peek(reader))) {
    const uint64_t digit = reader.u8() - uint64_t{'0'};
    if (value > (uint64_t{INT64_MAX} - digit) / 10) return std::nullopt;
    value = value * 10 + digit;
  }
  if (static_cast<char>(reader.u8()) != terminator) return std::nullopt;
  return value;
}

std::optional<ByteView> read_string(Reader& reader) {
  const auto size = read_number(reader, ':');
  if (!size || *size > reader.remaining()) return std::nullopt;
  return reader.bytes(static_cast<size_t>(*size));
}

bool skip_value(Reader& reader, int depth) {  // NOLINT(misc-no-recursion): kMaxDepth bounds the recursion.
  if (is_digit(peek(reader))) return read_string(reader).has_value();
  const uint8_t kind = reader.u8();
  if (kind == 'i') {
    if (peek(reader) == '-') reader.skip(1);
    return read_number(reader, 'e').has_value();
  }
  if ((kind != 'l' && kind != 'd') || depth == kMaxDepth) return false;
  while (peek(reader) != 'e') {
    if (kind == 'd' && !read_string(reader)) return false;
    if (!skip_value(reader, depth + 1)) return false;
  }
  reader.skip(1);
  return true;
}

}  // namespace

bool is_valid(ByteView encoded) {
  Reader reader(encoded);
  return skip_value(reader, 0) && reader.remaining() == 0;
}

ByteView find(ByteView dictionary, std::string_view key) {
  Reader reader(dictionary);
  if (reader.u8() != 'd') return {};
  while (const auto name = read_string(reader)) {
    Reader value = reader;
    if (!skip_value(reader, 1)) break;
    if (text_of(*name) == key) return value.bytes(value.remaining() - reader.remaining());
  }
  return {};
}

ByteView as_string(ByteView encoded) {
  Reader reader(encoded);
  return read_string(reader).value_or(ByteView());
}

std::optional<uint64_t> as_integer(ByteView encoded) {
  Reader reader(encoded);
  return reader.u8() == 'i' ? read_number(reader, 'e') : std::nullopt;
}

}  // namespace relan::dht::bencode
