// Removes what chat programs, mail programs and people add to an invite.
#pragma once

#include <string>
#include <string_view>

namespace relan::link {

// Whether the text starts with the scheme of a keyed invite.
bool has_keyed_scheme(std::string_view text);

// Returns the invite that an http:// or https:// address stands for, and any other text unchanged.
// http://RELAY/PATH/#CODE is relan://RELAY/PATH/CODE, and an address without a code is a ws:// URL.
std::string from_web_address(std::string_view text);

// Removes invisible characters, a leading command that ends in "join", a trailing " -- GAME", and surrounding
// quotes and punctuation. A keyed invite also loses the white space inside it, and a web address becomes
// the invite that it stands for. parse_invite() calls this function.
std::string strip_pasted(std::string_view text);

}  // namespace relan::link
