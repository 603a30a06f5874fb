#pragma once

#include <string>
#include <vector>

#include "core/link/url.h"

namespace relan::link {

// Decides which relay host names the application may connect to. A name must be on an allowlist, or be
// approved by the player. The rules are those of gasm, a third-party wasm game runtime.
class Permission {
 public:
  enum class Answer : uint8_t { kAllowed, kRefused, kUnasked, kAsking };  // kAsking: awaits the player

  // Once this many answers are stored, other hosts are refused.
  static constexpr size_t kMaxAnswers = 256;

  // Returns the URL's host in the normalized form that check() expects.
  static std::string host_of(const Url& url) { return normalize(url.bracketed_host()); }

  // The default allows every host. So does an empty list if the player cannot be asked.
  Permission() = default;
  Permission(std::string_view list, bool can_ask);  // `list` is like "a.example,*.b.example"

  [[nodiscard]] Answer check(std::string_view host) const;
  void record(std::string_view host, Answer answer);

 private:
  static std::string normalize(std::string_view host);

  std::string list_;
  bool can_ask_ = false;
  std::vector<std::pair<std::string, Answer>> answers_;
};

}  // namespace relan::link
