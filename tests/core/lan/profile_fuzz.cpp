// No profile may produce a name that is unsafe for a terminal or a hosts file.
#include "core/lan/names.h"
#include "core/lan/profile.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::profile_fuzz {
namespace {

void check_profile(const lan::Profile& profile) {
  const std::string& name = profile.display_name;
  check(is_printable(name) && name.find_first_of(" .#:") == std::string::npos && !lan::is_valid_name(name));
  check(name.size() <= lan::Profile::kMaxDisplayName && profile.running.size() <= lan::Profile::kMaxPrograms);
  for (const std::string& program : profile.running)
    check(is_printable(program) && !program.empty() && program.size() <= lan::Profile::kMaxProgramName);
  const std::string bytes = lan::encode_profile(profile);
  check(bytes.size() <= lan::kMaxProfileSize && lan::parse_profile(bytes) == profile);
}

void body(ByteView input) {
  const std::string text(text_of(input));
  check_profile(lan::parse_profile(text));
  check_profile(lan::parse_profile(lan::encode_profile({lan::make_display_name(text), "a", {text, text}})));
}

Bytes sample(Random& random) {
  lan::Profile profile{random.pick({"", "J\u00F6rg", "\u674E\u96F7_2"}), "Jorg"};
  for (size_t i = random.below(6); i > 0; --i)
    profile.running.emplace_back(random.pick({"doom", "my game.exe", "\u0438\u0433\u0440\u0430"}));
  return test::copy(bytes_of(lan::encode_profile(profile)));
}

const Target kTarget("profile", body, sample);

}  // namespace
}  // namespace relan::fuzz::profile_fuzz
