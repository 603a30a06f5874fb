#pragma once

#include <vector>

#include "core/bytes/bytes.h"

namespace relan::room {

// Pointers in no order, each removed in constant time. An item keeps its own place in `slot`, so it can be
// in one registry only. A walk from the back that removes items as it goes misses none.
template <typename Item>
class Registry {
 public:
  void add(Item& item) {
    item.slot = items_.size();
    items_.push_back(&item);
  }

  // Does nothing for an item that is not here.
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
