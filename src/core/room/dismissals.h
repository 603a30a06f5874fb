#pragma once

#include <deque>
#include <set>

#include "core/room/protocol.h"

namespace relan::room {

// Remembers the resume tokens of members that the operator has removed. A member whose link was down at that
// moment has not been told, and would otherwise come back as a new member.
class Dismissals {
 public:
  static constexpr size_t kMaxTokens = 65536;  // beyond that, the oldest is forgotten

  void add(const Token& token) {
    if (!tokens_.insert(token).second) return;
    order_.push_back(token);
    if (order_.size() <= kMaxTokens) return;
    tokens_.erase(order_.front());
    order_.pop_front();
  }

  [[nodiscard]] bool contains(const Token& token) const { return tokens_.contains(token); }

 private:
  std::set<Token> tokens_;
  std::deque<Token> order_;
};

}  // namespace relan::room
