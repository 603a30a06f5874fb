#pragma once

#include <string>
#include <vector>

#include "core/link/url.h"

namespace relan::link {

// Which hosts a port may connect to, by gasm's rules: a list, and the player's answers about the others.
class Permission {
 public:
  enum class Answer : uint8_t { kAllowed, kRefused, kUnasked, kAsking };

  // Beyond this many hosts, the rest are refused.
  static constexpr size_t kMaxAnswers = 256;

  // The form in which hosts are listed and asked about.
  static std::string host_of(const Url& url) { return normalize(url.bracketed_host()); }

  // With no list, and nobody to ask, it allows every host.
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
