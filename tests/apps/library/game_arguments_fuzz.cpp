// Any arguments must come back from their text, by the rules of both systems.
#include "apps/launcher/windows_formats/command_line.h"
#include "apps/library/search.h"
#include "core/bytes/text.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::game_arguments_fuzz {
namespace {

void body(ByteView input) {
  std::vector<std::string> words;
  for (std::string_view rest = text_of(input); !rest.empty();) words.emplace_back(take_until(rest, ':'));
  check(library::split_arguments(library::join_arguments(words)) == words);
  check(windows::split_arguments(windows::join_arguments(words)) == words);
  if (const auto split = library::split_arguments(text_of(input))) check(split->size() <= input.size());
  if (const auto split = windows::split_arguments(text_of(input))) check(split->size() <= input.size());
}

Bytes sample(Random& random) {
  Bytes text(random.below(20));
  for (uint8_t& c : text) c = random.pick<uint8_t>({'a', ':', ' ', '\\', '"', '\'', '\n', '$'});
  return text;
}

const Target kTarget("game_arguments", body, sample);

}  // namespace
}  // namespace relan::fuzz::game_arguments_fuzz
