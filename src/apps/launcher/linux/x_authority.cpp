#include "apps/launcher/linux/x_authority.h"

#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan::launcher {
namespace {

constexpr uint16_t kFamilyLocal = 256;  // the address is a host name
constexpr uint16_t kFamilyWild = 0xFFFF;

// In the file, each field after the family has a 16-bit length.
struct XCookie {
  uint16_t family = 0;
  std::string_view address;
  std::string_view display;
  std::string_view method;
  std::string_view secret;
};

void append_cookie(std::string& file, const XCookie& cookie) {
  file.append(text_of(Writer<2>().u16(cookie.family).view()));
  for (const std::string_view field : {cookie.address, cookie.display, cookie.method, cookie.secret})
    file.append(text_of(Writer<2>().u16(static_cast<uint16_t>(field.size())).view())).append(field);
}

}  // namespace

// libXau would read and write the entries, but only through a FILE, and relan needs no X library otherwise.
// A client takes the first entry that matches, so the wildcards go last.
std::optional<std::string> rename_x_authority(std::string_view file, std::string_view from,
                                              std::string_view to) {
  std::string renamed;
  std::string wildcards;
  Reader reader(bytes_of(file));
  const auto field = [&] { return text_of(reader.bytes(reader.u16())); };
  while (reader.remaining() > 0) {
    XCookie cookie{reader.u16(), field(), field(), field(), field()};
    if (!reader.ok()) break;
    if (cookie.family == kFamilyLocal) {
      if (cookie.address != from) continue;  // another machine's, in a shared home folder
      append_cookie(wildcards, {kFamilyWild, {}, cookie.display, cookie.method, cookie.secret});
      cookie.address = to;
    }
    append_cookie(renamed, cookie);
  }
  if (wildcards.empty()) return std::nullopt;
  return renamed + wildcards;
}

}  // namespace relan::launcher
