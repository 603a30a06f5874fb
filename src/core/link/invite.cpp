#include "core/link/invite.h"

#include <algorithm>

#include "core/bytes/text.h"
#include "core/bytes/writer.h"

namespace relan::link {
namespace {

// A code is a version, the secret and a checksum, in Crockford's base 32.
constexpr std::string_view kCodeAlphabet = "0123456789abcdefghjkmnpqrstvwxyz";
constexpr uint8_t kCodeVersion = 1;
constexpr size_t kCodeLength = 32;
constexpr size_t kChecksumSize = 3;
using Code = crypto::Secret<1 + room::RoomSecret::kSize + kChecksumSize>;
static_assert(sizeof(Code) * 8 == kCodeLength * 5);

// `suffix` is what follows the code in its path segment: the signature of a relay's --token, if any.
Code make_code(uint8_t version, ByteView secret, std::string_view suffix) {
  Code code;
  code[0] = version;
  std::ranges::copy(secret, code.begin() + 1);
  const ByteView checked = ByteView(code).first(code.size() - kChecksumSize);
  const crypto::Digest checksum = crypto::hash({checked, bytes_of(suffix)});
  std::copy_n(checksum.begin(), kChecksumSize, code.end() - kChecksumSize);
  return code;
}

std::string encode_code(const Code& code) {
  std::string text;
  size_t digit = 0;
  for (size_t bit = 0; bit < 8 * code.size(); ++bit) {
    digit = (digit << 1 | (size_t{code[bit / 8]} >> (7 - bit % 8) & 1)) % kCodeAlphabet.size();
    if (bit % 5 == 4) text += kCodeAlphabet[digit];
  }
  return text;
}

std::optional<Code> decode_code(std::string_view text) {
  if (text.size() != kCodeLength) return std::nullopt;
  Code code;
  for (size_t bit = 0; bit < 8 * code.size(); ++bit) {
    const size_t digit = kCodeAlphabet.find(text[bit / 5]);
    if (digit == std::string_view::npos) return std::nullopt;
    code[bit / 8] |= static_cast<uint8_t>((digit >> (4 - bit % 5) & 1) << (7 - bit % 8));
  }
  return code;
}

// Returns the last segment of the path in `target`, as a view into `target`.
std::string_view last_segment(std::string_view target) {
  std::string_view path = take_until(target, '?');
  while (path.ends_with('/')) path.remove_suffix(1);
  return path.substr(path.rfind('/') + 1);
}

void replace_last_segment(std::string& target, const std::string& segment) {
  const std::string_view old = last_segment(target);
  target.replace(static_cast<size_t>(old.data() - target.data()), old.size(), segment);
}

// Replaces the code in `url` with the room's name.
std::variant<Invite, std::string> decode_keyed(Url url) {
  const std::string segment = to_lower(last_segment(url.target));
  const auto code = decode_code(std::string_view(segment).substr(0, kCodeLength));
  const std::string suffix = code ? segment.substr(kCodeLength) : "";
  const ByteView secret = code ? ByteView(*code).subspan(1, room::RoomSecret::kSize) : ByteView();
  if (!code || !crypto::equal(*code, make_code(code->front(), secret, suffix)) ||
      (!suffix.empty() && !suffix.starts_with('-')))
    return "it is damaged: a character is missing, added or changed";
  if (code->front() != kCodeVersion) return "it needs a newer version of relan";
  Invite invite{std::move(url), room::RoomSecret(secret)};
  replace_last_segment(invite.url.target, invite.secret->room_name() + suffix);
  return invite;
}

}  // namespace

std::string Invite::to_string() const {
  if (!secret) return url.to_string();
  const std::string name = secret->room_name();
  require(last_segment(url.target).starts_with(name));
  const std::string suffix(last_segment(url.target).substr(name.size()));
  std::string target = url.target;
  replace_last_segment(target, encode_code(make_code(kCodeVersion, secret->bytes(), suffix)) + suffix);
  return (url.secure ? "relans://" : "relan://") + url.authority() + target;
}

bool has_keyed_scheme(std::string_view text) {
  return text.find("://") != std::string_view::npos &&
         list_contains("relan,relans", trim(text.substr(0, text.find("://"))));
}

std::variant<Invite, std::string> parse_invite(std::string_view text) {
  text = trim(text);
  const bool keyed = has_keyed_scheme(text);
  const std::string scheme = to_lower(text.substr(0, text.find("://")));
  if (!keyed && scheme != "ws" && scheme != "wss")
    return "it does not start with relan://, relans://, ws:// or wss://";
  auto parsed =
      parse_url(keyed ? std::string("ws").append(text.substr(std::string_view("relan").size())) : text);
  auto* url = std::get_if<Url>(&parsed);
  if (url == nullptr) return std::move(*std::get_if<std::string>(&parsed));
  // A fragment looks like a key, so ignoring one could make a player believe that a room is encrypted.
  if (!url->fragment.empty()) return "it has a part after '#', which no invite has";
  if (keyed) return decode_keyed(std::move(*url));
  // A keyed invite whose scheme was edited would send its secret to the relay, as the name of a plain room.
  for (std::string_view rest = url->target; !rest.empty();) {
    if (std::holds_alternative<Invite>(
            decode_keyed({.target = std::string("/").append(take_until(rest, '/'))})))
      return "it has the code of an encrypted room, so it must start with relan:// or relans://";
  }
  return Invite{std::move(*url)};
}

// A damaged code may be in pieces, or anywhere after the host, so all of that text is hidden.
std::string printable_invite(std::string_view text) {
  constexpr ptrdiff_t kMostShown = 20;  // letters and digits; as many as the name of a plain room from "host"
  const size_t scheme_end = text.find("://");
  const size_t start =
      scheme_end > std::string_view("relans").size() ? 0 : text.find('/', scheme_end + 3) + 1;
  const auto count =
      std::ranges::count_if(text.substr(start), [](char c) { return is_letter(c) || is_digit(c); });
  if (count <= kMostShown && !has_keyed_scheme(text)) return printable(text);
  return start == 0 || start > kCodeLength + 8 ? "..." : printable(text.substr(0, start)) + "...";
}

}  // namespace relan::link
