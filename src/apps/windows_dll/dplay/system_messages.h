// Writes a queued message in the form that the game's interface defines.
#pragma once

#include "apps/windows_dll/dplay/state.h"

namespace relan::windows::dll {

enum class DPlayForm : uint8_t { kAnsi, kWide, kFirst };  // kFirst is the first IDirectPlay, which is ANSI

HRESULT write_message(const DPlayState::Message& message, const DPlayRoster& roster, DPlayForm form,
                      void* buffer, DWORD* size);
// Whether the first IDirectPlay has this type of message.
bool is_in_first_interface(DWORD type);

// Fills a text field of one of the first IDirectPlay's structures.
template <size_t Size>
void fill_field(std::string_view utf8, char (&field)[Size]) {  // NOLINT(*-avoid-c-arrays)
  field[from_utf8<char>(utf8).copy(field, Size - 1)] = 0;
}

}  // namespace relan::windows::dll
