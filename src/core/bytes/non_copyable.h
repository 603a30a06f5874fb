#pragma once

namespace relan {

// Base class of types that can be neither copied nor moved, because other objects point at them.
struct NonCopyable {
  NonCopyable() = default;
  NonCopyable(const NonCopyable&) = delete;
  NonCopyable& operator=(const NonCopyable&) = delete;
};

}  // namespace relan
