// Checks that a process's command line survives being passed on, and yields a name that shows no folder.
#include <algorithm>

#include "apps/launcher/common/program_name.h"
#include "apps/launcher/linux/processes.h"
#include "core/bytes/text.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::program_name_fuzz {
namespace {

void body(ByteView input) {
  const std::vector<std::string> words = launcher::split_words(text_of(input));
  const std::string joined = launcher::join_words(words);
  check(joined.starts_with(text_of(input)) && launcher::split_words(joined) == words);
  const std::string name = launcher::program_name(words);
  check(name.find_first_of("/\\") == std::string::npos);
  check(name.empty() || std::ranges::any_of(words, [&](const std::string& word) {
          return word.ends_with(name) && !word.starts_with('-');
        }));
}

Bytes sample(Random& random) {
  std::string text;
  for (size_t i = random.below(6); i > 0; --i) {
    text.append(
            random.pick({"env", "A=/b", "wine", "start", "/unix", "java", "-jar", "C:\\a\\b.exe", "-c", ""}))
        .push_back('\0');
  }
  return test::copy(bytes_of(text));
}

const Target kTarget("program_name", body, sample);

}  // namespace
}  // namespace relan::fuzz::program_name_fuzz
