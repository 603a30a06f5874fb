#include "apps/cli/redaction.h"

#include <functional>

#include "apps/cli/invite.h"
#include "core/bytes/text.h"

namespace relan::cli {
namespace {

constexpr std::string_view kRedacted = "[hidden]";

// Hides `hidden` wherever it follows `before`. With `ends`, also hides what follows, up to one of those
// characters.
void hide_text(std::string& text, std::string_view before, std::string_view hidden,
               std::string_view ends = {}) {
  const std::string wanted = to_lower(before) + to_lower(hidden);
  for (size_t at = 0; (at = to_lower(text).find(wanted, at)) != std::string::npos; at += kRedacted.size()) {
    at += before.size();
    const size_t end = ends.empty() ? at + hidden.size() : text.find_first_of(ends, at + hidden.size());
    text.replace(at, end - at, kRedacted);
  }
}

// Hides the start of each word, up to the size that `secret_size` returns for the word.
void hide_words(std::string& text, std::string_view separators,
                const std::function<size_t(std::string_view)>& secret_size) {
  for (size_t at = 0; (at = text.find_first_not_of(separators, at)) != std::string::npos;
       at = text.find_first_of(separators, at)) {
    const size_t size =
        secret_size(std::string_view(text).substr(at, text.find_first_of(separators, at) - at));
    if (size > 0) text.replace(at, size, kRedacted);
    if (size > 0) at += kRedacted.size();
  }
}

// A port or punctuation may follow the address.
size_t public_address_size(std::string_view word) {
  word = word.substr(0, word.find_last_not_of(".:") + 1);
  for (const std::string_view host : {word, word.substr(0, word.find(':'))}) {
    const bool is_spelled_out = host.find(':') != std::string_view::npos || parse_ipv4(host);
    const auto address = is_spelled_out ? os::SocketAddress::parse(host) : std::nullopt;
    if (address) return reach_of(*address) == Reach::kAnyone ? host.size() : 0;
  }
  return 0;
}

}  // namespace

std::string redact(std::string text, const std::vector<std::string>& secrets, const std::string& user) {
  hide_words(text, " \r\n",
             [](std::string_view word) { return link::contains_invite_key(word) ? word.size() : 0; });
  for (const std::string& secret : secrets) {
    if (!secret.empty()) hide_text(text, "", secret);
  }
  hide_words(text, " \r\n()[],;/@'\"", public_address_size);
  hide_text(text, "\\Users\\", "", "\\\r\n");
  if (!user.empty()) hide_text(text, "\\", user);
  return text;
}

}  // namespace relan::cli
