// An entry's name must be fit to show.
#include "apps/library/linux/desktop_entry.h"

#include "support/fuzz_target.h"

namespace relan::fuzz::desktop_entry_fuzz {
namespace {

void body(ByteView input) {
  const library::DesktopEntry entry =
      library::parse_desktop_entry(text_of(input), "sv_SE.UTF-8", "/a.desktop");
  check(is_printable(entry.name) && entry.name.size() <= library::kMaxTitleSize);
}

Bytes sample(Random& /*random*/) {
  return test::copy(
      bytes_of("[Desktop Entry]\nType=Application\nName=A\nName[sv]=Skåne\\s2\nIcon=a\n"
               "Categories=Game;\nExec=env A=b game \"c \\\\$d\" %i %c %k %U %%\n[Other]\n"));
}

const Target kTarget("desktop_entry", body, sample);

}  // namespace
}  // namespace relan::fuzz::desktop_entry_fuzz
