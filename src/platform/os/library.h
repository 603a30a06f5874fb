#pragma once

#include <dlfcn.h>

#include <initializer_list>

namespace relan::os {

// Loads an optional shared library with dlopen(). Commands that do not use it then start faster, and work
// where it is not installed. The library is never unloaded.
class Library {
 public:
  // Loads the first of `names` that is installed.
  explicit Library(std::initializer_list<const char*> names) {
    for (const char* name : names) handle_ = handle_ != nullptr ? handle_ : dlopen(name, RTLD_NOW);
  }

  template <typename Function>
  Function* find(const char* name) {
    void* const address = handle_ != nullptr ? dlsym(handle_, name) : nullptr;
    is_complete_ = is_complete_ && address != nullptr;
    return reinterpret_cast<Function*>(address);
  }

  // Whether every find() so far has succeeded.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

 private:
  void* handle_ = nullptr;
  bool is_complete_ = true;
};

}  // namespace relan::os

// In a class derived from Library, declares a pointer member with the name and type of the function `name`.
#define RELAN_IMPORT(name) \
  decltype(::name)* const name = find<decltype(::name)>(#name)  // NOLINT(bugprone-macro-parentheses)
