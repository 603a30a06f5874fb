#pragma once

#include <string>
#include <vector>

#include "core/link/url.h"

namespace relan::link {

// Decides which relay host names a ported game may connect to, by gasm's rules: an allowlist, plus the
// player's answers for other hosts.
class Permission {
 public:
  enum class Answer : uint8_t { kAllowed, kRefused, kUnasked, kAsking };

  // Once this many answers are stored, other hosts are refused.
  static constexpr size_t kMaxAnswers = 256;

  // Returns the URL's host in the normalized form that check() expects.
  static std::string host_of(const Url& url) { return normalize(url.bracketed_host()); }

  // Allows every host, as does an empty list with `can_ask` false.
  Permission() = default;
  Permission(std::string_view list, bool can_ask);

  [[nodiscard]] Answer check(std::string_view host) const;
  void record(std::string_view host, Answer answer);

 private:
  static std::string normalize(std::string_view host);

  std::string list_;
  bool can_ask_ = false;
  std::vector<std::pair<std::string, Answer>> answers_;
};

}  // namespace relan::link
