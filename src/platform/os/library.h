#pragma once

#include <dlfcn.h>

#include <initializer_list>

namespace relan::os {

// A shared library that only some commands need. Without it the program still starts, and sooner. It is never
// unloaded.
class Library {
 public:
  // The first of these that the system has.
  explicit Library(std::initializer_list<const char*> names) {
    for (const char* name : names) handle_ = handle_ != nullptr ? handle_ : dlopen(name, RTLD_NOW);
  }

  template <typename Function>
  Function* find(const char* name) {
    void* const address = handle_ != nullptr ? dlsym(handle_, name) : nullptr;
    is_whole_ = is_whole_ && address != nullptr;
    return reinterpret_cast<Function*>(address);
  }

  // Whether everything was found.
  [[nodiscard]] bool is_whole() const { return is_whole_; }

 private:
  void* handle_ = nullptr;
  bool is_whole_ = true;
};

}  // namespace relan::os

// In a class derived from Library: a member with the name and type of that function.
#define RELAN_IMPORT(name) \
  decltype(::name)* const name = find<decltype(::name)>(#name)  // NOLINT(bugprone-macro-parentheses)
