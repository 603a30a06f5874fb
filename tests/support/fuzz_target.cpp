#include "support/fuzz_target.h"

#include <stdexcept>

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
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

void append_counted(Bytes& script, ByteView bytes) {
  require(bytes.size() <= UINT8_MAX);
  script.push_back(static_cast<uint8_t>(bytes.size()));
  script.insert(script.end(), bytes.begin(), bytes.end());
}

}  // namespace relan::fuzz
