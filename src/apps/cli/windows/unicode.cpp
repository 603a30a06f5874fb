#include "apps/cli/unicode.h"

#include "platform/os/win32.h"

namespace relan::cli {

// Since Windows Vista, MAP_PRECOMPOSED produces NFC, which at most triples the size.
std::string compose(const std::string& text) {
  const std::wstring wide = os::widen(text);
  std::wstring composed(3 * wide.size() + 1, 0);
  composed.resize(
      static_cast<size_t>(FoldStringW(MAP_PRECOMPOSED, wide.c_str(), static_cast<int>(wide.size()),
                                      composed.data(), static_cast<int>(composed.size()))));
  return composed.empty() ? text : os::narrow(composed);
}

// Windows replaces a letter that a code page lacks with the most similar one.
std::string transliterate(const std::string& text) {
  constexpr UINT kAsciiCodePage = 20127;
  return os::narrow(os::widen(text), kAsciiCodePage);
}

}  // namespace relan::cli
