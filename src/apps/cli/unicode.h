// Unicode conversions by the system's libraries. linux/unicode.cpp and windows/unicode.cpp implement them.
#pragma once

#include <string>

namespace relan::cli {

// Returns the composed form (NFC) of valid UTF-8, or `text` itself if the system cannot compose.
std::string compose(const std::string& text);

// Replaces each letter of valid UTF-8 with similar ASCII, or with '?' if the system knows none.
std::string transliterate(const std::string& text);

}  // namespace relan::cli
