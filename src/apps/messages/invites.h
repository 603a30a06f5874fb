// What the commands and librelan share about invites: building one, keeping one out of messages, and the
// switch that decides how to join.
#pragma once

#include "core/link/invite.h"

namespace relan::messages {

// Appends `room` to the path of the relay's URL, and keeps the query.
link::Url room_url(link::Url relay, std::string_view room);

// Whether any part of the text is a keyed invite's scheme or an intact key. An invite with one fault still
// has one of the two.
bool contains_keyed_invite(std::string_view text);

// Like printable(), for quoting a player's text that may be a misplaced invite.
std::string printable_word(std::string_view text);

// Reads the value of the switch RELAN_NO_DIRECT. A mistyped value counts as on, so that it reveals no
// address.
bool is_no_direct(std::string_view value);

}  // namespace relan::messages
