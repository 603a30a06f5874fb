// Stubs for unsupported calls that would reach or reveal the real network. Each stub fails with a documented
// error, and logs its first use.
#pragma once

#include "apps/windows_dll/api_hooks.h"
#include "apps/windows_dll/broker_call.h"

namespace relan::windows::dll {

template <size_t Size>
struct FixedString {
  constexpr FixedString(const char (&literal)[Size]) {
    std::copy_n(literal, Size, text);
  }  // NOLINT(*-avoid-c-arrays)

  char text[Size]{};  // NOLINT(*-avoid-c-arrays)
};

template <FixedString Called, intptr_t Result, DWORD Error, typename Function>
struct Stub;

template <FixedString Called, intptr_t Result, DWORD Error, typename Value, typename... Arguments>
struct Stub<Called, Result, Error, Value WINAPI(Arguments...)> {
  static Value WINAPI call(Arguments... /*arguments*/) {
    log_unsupported(Called.text);
    SetLastError(Error);
    return (Value)Result;  // NOLINT(*-cstyle-cast,*-no-int-to-ptr): Value is a number or a handle
  }
};

#define RELAN_STUB(name, result, error) \
  RELAN_HOOK_AS(name, Stub<#name, result, error, decltype(::name)>::call)

}  // namespace relan::windows::dll
