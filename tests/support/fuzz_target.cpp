#include "support/fuzz_target.h"

#include <stdexcept>

#include "core/bytes/text.h"

namespace relan::fuzz {
namespace {

std::vector<const Target*>& registry() {
  static std::vector<const Target*> all;
  return all;
}

}  // namespace

Target::Target(const char* target_name, Body target_body, Sample target_sample) noexcept
    : name(target_name), body(target_body), sample(target_sample) {
  registry().push_back(this);
}

const std::vector<const Target*>& targets() { return registry(); }

void check(bool condition, std::source_location place) {
  if (condition) return;
  throw std::logic_error(std::string(place.file_name()) + ":" + std::to_string(place.line()) +
                         ": check failed");
}

bool is_printable(std::string_view text) {
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(1)) {
    // In UTF-8, the order of the bytes is the order of the characters.
    const auto is_between = [&](std::string_view first, std::string_view end) {
      return rest >= first && rest < end;
    };
    if (rest < " " || rest.front() == '\x7F' || is_between("\u0080", "\u00A0") ||
        is_between("\u2028", "\u202F") || is_between("\u2065", "\u206A"))
      return false;
  }
  return is_utf8(bytes_of(text));
}

bool is_printable_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

void append_counted(Bytes& script, ByteView bytes) {
  require(bytes.size() <= UINT8_MAX);
  script.push_back(static_cast<uint8_t>(bytes.size()));
  script.insert(script.end(), bytes.begin(), bytes.end());
}

}  // namespace relan::fuzz
