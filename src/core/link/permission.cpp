#include "core/link/permission.h"

#include "core/bytes/text.h"

namespace relan::link {

Permission::Permission(std::string_view list, bool can_ask) : list_(trim(list)), can_ask_(can_ask) {}

Permission::Answer Permission::check(std::string_view host) const {
  for (std::string_view rest = list_; !rest.empty();) {
    const std::string entry = normalize(take_until(rest, ','));
    if (entry.starts_with("*.") ? host.ends_with(entry.substr(1)) : host == entry) return Answer::kAllowed;
  }
  for (const auto& [known, answer] : answers_) {
    if (known == host) return answer;
  }
  if (can_ask_ && answers_.size() < kMaxAnswers) return Answer::kUnasked;
  return list_.empty() && !can_ask_ ? Answer::kAllowed : Answer::kRefused;
}

void Permission::record(std::string_view host, Answer answer) {
  std::string name = normalize(host);
  std::erase_if(answers_, [&](const auto& known) { return known.first == name; });
  if (answers_.size() < kMaxAnswers) answers_.emplace_back(std::move(name), answer);
}

std::string Permission::normalize(std::string_view host) {
  host = trim(host);
  while (host.ends_with('.')) host.remove_suffix(1);
  return to_lower(host);
}

}  // namespace relan::link
