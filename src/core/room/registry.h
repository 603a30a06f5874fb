#pragma once

#include <vector>

#include "core/bytes/bytes.h"

namespace relan::room {

// An unordered set of pointers with O(1) removal. An item stores its position in `slot`, so it can be in only
// one registry. Removing items while iterating from the back is safe.
template <typename Item>
class Registry {
 public:
  void add(Item& item) {
    item.slot = items_.size();
    items_.push_back(&item);
  }

  // Does nothing if the item is not in this registry.
  void remove(Item& item) {
    if (item.slot >= items_.size() || items_[item.slot] != &item) return;
    items_[item.slot] = items_.back();
    items_[item.slot]->slot = item.slot;
    items_.pop_back();
  }

  [[nodiscard]] const std::vector<Item*>& items() const { return items_; }
  [[nodiscard]] size_t size() const { return items_.size(); }
  [[nodiscard]] bool empty() const { return items_.empty(); }

 private:
  std::vector<Item*> items_;
};

}  // namespace relan::room
