#pragma once

#include <string>

#include "apps/librelan/objects.h"

namespace relan::librelan {

// One that another part of the program can ask for by name.
struct Named : Object {
  using Object::Object;

  std::string name;
};

struct Event final : Named {
  static constexpr Kind kKind = Kind::kEvent;

  Event(bool manual_reset, bool signalled) : Named(kKind), manual(manual_reset), set(signalled) {}

  [[nodiscard]] bool is_signalled(const Thread& /*waiter*/) const override { return set; }
  void take(const Thread& /*waiter*/) override { set = manual; }

  const bool manual;
  bool set;
};

// Null if no open one of that kind has the name, or the name is empty.
std::shared_ptr<Named> find_named(Object::Kind kind, std::string_view name);

// Null, with the error set, if there are too many. One that uses the network is then closed.
void* give_handle(const std::shared_ptr<Object>& object);

}  // namespace relan::librelan
