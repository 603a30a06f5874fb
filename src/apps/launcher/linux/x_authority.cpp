#include "apps/launcher/linux/x_authority.h"

#include <algorithm>
#include <cstdlib>

#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/private_folder.h"
#include "core/bytes/reader.h"
#include "core/bytes/text.h"
#include "core/bytes/writer.h"
#include "core/crypto/crypto.h"
#include "platform/os/fd.h"

namespace relan::launcher {
namespace {

constexpr uint16_t kFamilyIpv4 = 0;
constexpr uint16_t kFamilyIpv6 = 6;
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

// libXau would read and write the entries, but only through a FILE, and relan needs no X library otherwise.
std::vector<XCookie> cookies_in(std::string_view file) {
  std::vector<XCookie> cookies;
  Reader reader(bytes_of(file));
  const auto field = [&] { return text_of(reader.bytes(reader.u16())); };
  while (reader.remaining() > 0) {
    const XCookie cookie{reader.u16(), field(), field(), field(), field()};
    if (!reader.ok()) break;
    cookies.push_back(cookie);
  }
  return cookies;
}

XCookie for_any_host(const XCookie& cookie) {
  return {kFamilyWild, {}, cookie.display, cookie.method, cookie.secret};
}

std::string x_authority_path() {
  const char* named = std::getenv("XAUTHORITY");
  const char* home = std::getenv("HOME");
  if (named != nullptr && *named != '\0') return named;
  return std::string(home != nullptr ? home : "") + "/.Xauthority";
}

}  // namespace

// A client takes the first entry that matches, so the wildcards go last.
std::optional<std::string> rename_x_authority(std::string_view file, std::string_view from,
                                              std::string_view to) {
  std::string renamed;
  std::string wildcards;
  for (XCookie cookie : cookies_in(file)) {
    if (cookie.family == kFamilyLocal) {
      if (cookie.address != from) continue;  // another machine's, in a shared home folder
      append_cookie(wildcards, for_any_host(cookie));
      cookie.address = to;
    }
    append_cookie(renamed, cookie);
  }
  if (wildcards.empty()) return std::nullopt;
  return renamed + wildcards;
}

std::string cookies_for_any_host(std::string_view file, const std::vector<std::array<uint8_t, 16>>& addresses,
                                 uint16_t display) {
  constexpr std::string_view kMappedPrefix("\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);
  std::string chosen;
  for (const XCookie& cookie : cookies_in(file)) {
    const std::string address =
        std::string(cookie.family == kFamilyIpv4 ? kMappedPrefix : "").append(cookie.address);
    const bool is_host =
        (cookie.family == kFamilyIpv4 || cookie.family == kFamilyIpv6) &&
        std::ranges::any_of(addresses, [&](const auto& wanted) { return text_of(wanted) == address; });
    if (is_host && (cookie.display.empty() || cookie.display == std::to_string(display)))
      append_cookie(chosen, for_any_host(cookie));
  }
  return chosen;
}

std::string read_x_authority() { return read_file(x_authority_path()); }

std::string store_x_authority(const std::string& cookies, const std::string& purpose) {
  constexpr size_t kHashBytes = 8;
  const std::filesystem::path folder = private_folder();
  if (folder.empty()) return {};
  const crypto::Digest digest = crypto::hash({bytes_of(x_authority_path()), bytes_of(purpose)});
  std::string path = folder / ("xauthority-" + to_hex(ByteView(digest).first(kHashBytes)));
  std::string unready = path + ".XXXXXX";  // another room's game may be reading the file
  const os::Fd file(mkostemp(unready.data(), O_CLOEXEC));
  if (!file) return {};
  if (write(file.get(), cookies.data(), cookies.size()) == std::ssize(cookies) &&
      rename(unready.c_str(), path.c_str()) == 0)
    return path;
  unlink(unready.c_str());
  return {};
}

}  // namespace relan::launcher
