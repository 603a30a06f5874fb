#pragma once

#include <map>
#include <memory>

#include "core/bytes/fair_share.h"
#include "core/bytes/time.h"

namespace relan {

// One Account for each address. An account is forgotten once nobody holds it and its `paid_until` has passed.
template <typename Account>
class AccountTable {
 public:
  std::shared_ptr<Account> find_or_add(const ShareKey::value_type& address, Time now) {
    if (now >= next_purge_) {
      next_purge_ = now + std::chrono::seconds(10);
      std::erase_if(accounts_, [&](const auto& one) {
        return one.second.use_count() == 1 && one.second->paid_until <= now;
      });
    }
    std::shared_ptr<Account>& account = accounts_[address];
    if (!account) account = std::make_shared<Account>();
    return account;
  }

 private:
  // Not a hash table, because clients choose the keys.
  std::map<ShareKey::value_type, std::shared_ptr<Account>> accounts_;
  Time next_purge_;
};

}  // namespace relan
