// An icon from a picture or an .exe must be within the size limit, and be accepted again as it is.
#include "apps/library/icons.h"
#include "apps/library/samples.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::game_icon_fuzz {
namespace {

void body(ByteView input) {
  const std::string file(text_of(input));
  const auto read = [&](uint64_t offset, size_t size) {
    return offset < file.size() ? file.substr(offset, size) : "";
  };
  for (const std::string& bytes : {file, library::ico_of_exe(read)}) {
    const std::optional<library::Icon> icon = library::icon_of_bytes(bytes);
    if (icon)
      check(icon->bytes.size() <= library::kMaxIconSize &&
            library::icon_of_bytes(icon->bytes)->bytes == icon->bytes);
  }
}

Bytes sample(Random& random) {
  namespace samples = test::library_samples;
  return test::copy(
      bytes_of(random.pick<std::string>({samples::exe(), std::string(samples::kXpm),
                                         "<?xml?><!-- a --><svg/>", library::ico_of_xpm(samples::kXpm)})));
}

const Target kTarget("game_icon", body, sample);

}  // namespace
}  // namespace relan::fuzz::game_icon_fuzz
