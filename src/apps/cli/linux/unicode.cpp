#include "apps/cli/unicode.h"

#include <iconv.h>

#include <clocale>
#include <cstdint>

#include "platform/os/library.h"

namespace relan::cli {

// glibc cannot compose. Nearly every system has libunistring, because GnuTLS and libidn2 need it.
std::string compose(const std::string& text) {
  os::Library library({"libunistring.so.5", "libunistring.so.2"});
  auto* const normalize =
      library.find<char*(const void*, const char*, size_t, char*, size_t*)>("u8_normalize");
  const auto* const form = library.find<char>("uninorm_nfc");
  if (!library.is_complete()) return text;
  std::string composed(3 * text.size() + 1, 0);  // NFC at most triples the size, so nothing is allocated
  size_t size = composed.size();
  if (normalize(form, text.data(), text.size(), composed.data(), &size) != composed.data()) return text;
  composed.resize(size);
  return composed;
}

// iconv takes its replacements from the locale. A fixed locale gives the same result for every user.
std::string transliterate(const std::string& text) {
  constexpr size_t kMostBytesPerByte = 8;
  locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t previous = uselocale(utf8);  // a null locale changes nothing
  std::string input = text;
  std::string ascii(kMostBytesPerByte * text.size(), 0);
  char* from = input.data();
  char* to = ascii.data();
  size_t unread = input.size();
  size_t space = ascii.size();
  if (iconv_t converter = iconv_open("ASCII//TRANSLIT", "UTF-8");
      reinterpret_cast<intptr_t>(converter) != -1) {
    iconv(converter, &from, &unread, &to, &space);
    iconv_close(converter);
  }
  uselocale(previous);
  if (utf8 != nullptr) freelocale(utf8);
  ascii.resize(ascii.size() - space);
  return unread == 0 ? ascii : ascii + "?";
}

}  // namespace relan::cli
