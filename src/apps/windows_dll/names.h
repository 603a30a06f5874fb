#pragma once

#include <optional>

#include "apps/windows_dll/call.h"

namespace relan::windows::dll {

// For the calls that give Names. Nothing if it fails, and then the last error says why.
inline std::optional<Names> ask_names(Call call, std::string_view question = {}) {
  std::string buffer(question.substr(0, 1024));
  buffer.resize(std::max(buffer.size() + 1, sizeof(Names)));
  int size = static_cast<int>(buffer.size());
  if (call.data_in_out(buffer.data(), &size).run_started() != 0) return std::nullopt;
  Names names{};
  std::memcpy(&names, buffer.data(), sizeof names);
  return names;
}

}  // namespace relan::windows::dll
