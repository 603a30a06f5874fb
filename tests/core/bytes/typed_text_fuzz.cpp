// Any text must be safe to quote, and restoring dashes must change nothing but dashes.
#include <algorithm>

#include "core/bytes/dashes.h"
#include "core/bytes/text.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::typed_text_fuzz {
namespace {

std::string without_dashes(std::string_view word) {
  std::string text = replace_long_dashes(restore_hyphens(word), "-");
  std::erase(text, '-');
  return text;
}

void body(ByteView input) {
  const std::string_view text = text_of(input);
  const std::string quoted = printable(text, SIZE_MAX);
  check(is_printable(quoted) && printable(quoted, SIZE_MAX) == quoted);
  check(is_printable(printable(text, text.size() / 2)));

  std::vector<std::string> words;
  for (std::string_view rest = text; !rest.empty();) words.emplace_back(take_until(rest, ' '));
  const std::vector<std::string> restored = restore_dashes(words);
  check(std::ranges::equal(words, restored, {}, without_dashes, without_dashes));
  check(restore_dashes(restored) == restored);
  check(!is_printable_ascii(text) || restored == words);
}

Bytes sample(Random& random) {
  std::string text;
  for (size_t i = random.below(12); i > 0; --i) {
    text +=
        random.pick({" ", " ", "-", "\u2013", "\u2014", "\u2011", "name", "=", "\u00F6", "\u0085", "\x1B"});
  }
  return test::copy(bytes_of(text));
}

const Target kTarget("typed_text", body, sample);

}  // namespace
}  // namespace relan::fuzz::typed_text_fuzz
