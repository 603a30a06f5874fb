#include "core/link/invite.h"

#include <algorithm>

#include "core/bytes/text.h"

namespace relan::link {
namespace {

// A code is a key, any addresses and a checksum, each in Crockford's base 32. The key has a check of its own,
// by which a secret is recognised in any text.
constexpr std::string_view kCodeAlphabet = "0123456789abcdefghjkmnpqrstvwxyz";
constexpr uint8_t kKeyVersion = 1;
constexpr size_t kKeyLength = 32;
constexpr size_t kKeyCheckSize = 3;
constexpr size_t kChecksumLength = 6;
constexpr size_t kMaxPastedSize = 8192;

// The name of a plain room has two halves with a checksum each, so that one fault leaves one half intact.
constexpr size_t kHalfRandomLength = kPlainNameRandomSize / 2;
constexpr size_t kHalfLength = kHalfRandomLength + kChecksumLength;
constexpr size_t kPlainNameLength = 2 * kHalfLength + 1;

constexpr const char* kDamaged = "it is damaged: a character is missing, added or changed";

// Pads the last digit with zero bits.
std::string to_base32(ByteView bytes) {
  std::string text;
  size_t digit = 0;
  for (size_t bit = 0; bit < 8 * bytes.size() || bit % 5 != 0; ++bit) {
    const size_t byte = bit / 8 < bytes.size() ? bytes[bit / 8] : 0;
    digit = (digit << 1 | (byte >> (7 - bit % 8) & 1)) % kCodeAlphabet.size();
    if (bit % 5 == 4) text += kCodeAlphabet[digit];
  }
  return text;
}

// Sets the bits of `bytes` that are 1 in `text`. Callers find a bad digit by encoding the result again.
void from_base32(std::string_view text, MutableBytes bytes) {
  for (size_t bit = 0; bit < std::min(8 * bytes.size(), 5 * text.size()); ++bit) {
    const size_t digit = kCodeAlphabet.find(text[bit / 5]);
    bytes[bit / 8] |= static_cast<uint8_t>((digit >> (4 - bit % 5) & 1) << (7 - bit % 8));
  }
}

// Converts to lower case, and reads the letters that look like 0 and 1 as those digits.
std::string as_digits(std::string_view text) {
  std::string digits = to_lower(text);
  for (char& c : digits) c = c == 'o' ? '0' : c == 'i' || c == 'l' ? '1' : c;
  return digits;
}

std::string checksum_of(std::string_view before, std::string_view after = {}) {
  const crypto::Digest digest = crypto::hash({bytes_of(before), bytes_of(after)});
  return to_base32(ByteView(digest).first(4)).substr(0, kChecksumLength);
}

using InviteKey = crypto::Secret<1 + room::RoomSecret::kSize + kKeyCheckSize>;
static_assert(sizeof(InviteKey) * 8 == kKeyLength * 5);

// Fills in the key's check.
std::string encode_key(InviteKey& key) {
  const crypto::Digest check = crypto::hash({ByteView(key).first(key.size() - kKeyCheckSize)});
  std::copy_n(check.begin(), kKeyCheckSize, key.end() - kKeyCheckSize);
  return to_base32(key);
}

// Returns whether `digits` starts with an intact key.
bool decode_key(std::string_view digits, InviteKey& key) {
  from_base32(digits, key);
  return digits.starts_with(encode_key(key));
}

// Each address is its size (4 or 16), its bytes and its port.
constexpr size_t kMaxAddressesSize = Invite::kMaxAddresses * (1 + IpEndpoint::kWireSize);

std::string encode_addresses(const std::vector<IpEndpoint>& addresses) {
  Writer<kMaxAddressesSize> out;
  for (const IpEndpoint& address : addresses) {
    const uint8_t size = address.ipv4() ? 4 : 16;
    out.u8(size).bytes(ByteView(address.ip).last(size)).u16(address.port);
  }
  return to_base32(out.view());
}

// Returns no address for text that encode_addresses() cannot have made.
std::vector<IpEndpoint> decode_addresses(std::string_view digits) {
  std::array<uint8_t, kMaxAddressesSize> bytes{};
  from_base32(digits, bytes);
  Reader reader(bytes);
  std::vector<IpEndpoint> addresses;
  while (addresses.size() < Invite::kMaxAddresses) {
    const size_t size = reader.u8() == 4 ? 4 : 16;
    IpEndpoint address = IpEndpoint::of({});
    std::ranges::copy(reader.bytes(size), MutableBytes(address.ip).last(size).begin());
    address.port = reader.u16();
    if (address.port == 0) break;
    addresses.push_back(address);
  }
  if (encode_addresses(addresses) != digits) addresses.clear();
  return addresses;
}

// Writes the longest run of zero groups as "::", as RFC 5952 requires.
std::string ipv6_text(const IpEndpoint& address) {
  std::string text = ":";
  for (size_t i = 0; i < address.ip.size(); i += 2) {
    const std::string group = to_hex(ByteView(address.ip).subspan(i, 2));
    text.append(group, std::min<size_t>(group.find_first_not_of('0'), 3)).append(":");
  }
  for (std::string_view zeros = ":0:0:0:0:0:0:0:0:"; zeros.size() > 3; zeros.remove_suffix(2)) {
    if (const size_t at = text.find(zeros); at != std::string::npos) {
      text.replace(at, zeros.size(), "::");
      break;
    }
  }
  if (!text.ends_with("::")) text.pop_back();
  return text.substr(text.starts_with("::") ? 0 : 1);
}

// Returns where the last segment of the path starts, in a URL or a target.
size_t last_segment_at(std::string_view text) {
  std::string_view path = take_until(text, '?');
  while (path.ends_with('/') || path.ends_with('#')) path.remove_suffix(1);
  return path.rfind('/') + 1;
}

void lower_part(std::string& text, size_t start, size_t end) {
  text.replace(start, end - start, to_lower(std::string_view(text).substr(start, end - start)));
}

// `text` has a keyed scheme. Only the path before the code and the query keep their case.
std::variant<Invite, std::string> decode_keyed(std::string text) {
  const size_t host = text.find("://") + 3;
  const size_t start = std::max(host, last_segment_at(text));
  const size_t end = std::min(text.find_first_of("-/?#", start), text.size());
  lower_part(text, 0, text.find('/', host));
  lower_part(text, start, text.find('?', start));
  const std::string code = as_digits(text.substr(start, end - start));
  InviteKey key;
  if (!decode_key(code, key)) return kDamaged;
  if (key.front() != kKeyVersion) return "it needs a newer version of relan";
  if (code.size() < kKeyLength + kChecksumLength) return kDamaged;
  const std::string checked = code.substr(0, code.size() - kChecksumLength);
  if (!code.ends_with(checksum_of(text.substr(0, start).append(checked), text.substr(end)))) return kDamaged;

  const room::RoomSecret secret(ByteView(key).subspan(1, room::RoomSecret::kSize));
  if (start == host) {
    std::vector<IpEndpoint> addresses = decode_addresses(std::string_view(checked).substr(kKeyLength));
    if (addresses.empty()) return kDamaged;
    return Invite::hosted(secret, std::move(addresses));
  }
  text.replace(start, end - start, secret.room_name()).replace(0, std::string_view("relan").size(), "ws");
  auto parsed = parse_url(text);
  auto* url = std::get_if<Url>(&parsed);
  if (url == nullptr || !url->fragment.empty()) return kDamaged;
  return Invite{std::move(*url), secret};
}

bool starts_with_half(std::string_view digits) {
  return digits.size() >= kHalfLength &&
         digits.substr(kHalfRandomLength).starts_with(checksum_of(digits.substr(0, kHalfRandomLength)));
}

// Returns false if `target` has a damaged name from plain_room_name(). Restores the case of an intact name.
bool restore_plain_name(std::string& target) {
  const std::string digits = as_digits(target);
  std::string_view rest = digits;
  while (!rest.empty() && !starts_with_half(rest)) rest.remove_prefix(1);
  if (rest.empty()) return true;
  const size_t start = last_segment_at(target);
  const size_t end = std::min(target.find_first_of("/?", start), target.size());
  const std::string_view name = std::string_view(digits).substr(start, end - start);
  // Only the signature of a relay's --token may follow the name.
  const bool is_signed = name.size() > kPlainNameLength + 1 && name[kPlainNameLength] == '-';
  if ((name.size() != kPlainNameLength && !is_signed) || !starts_with_half(name) ||
      name[kHalfLength] != '-' || !starts_with_half(name.substr(kHalfLength + 1)))
    return false;
  const std::string lower = to_lower(target);
  const bool kept_case = target.compare(start, name.size(), lower, start, name.size()) == 0;
  // The path before the name is a part of the room's name, and no checksum tells what its case was.
  if (!kept_case && target.compare(0, start, lower, 0, start) != 0) return false;
  target.replace(start, name.size(), name);
  return true;
}

}  // namespace

Invite Invite::hosted(const room::RoomSecret& secret, std::vector<IpEndpoint> addresses) {
  require(!addresses.empty() && addresses.size() <= kMaxAddresses);
  Url url = url_at({.target = std::string("/").append(secret.room_name())}, addresses.front());
  return {std::move(url), secret, std::move(addresses)};
}

Url Invite::url_at(Url url, const IpEndpoint& address) {
  const auto v4 = address.ipv4();
  url.host = v4 ? relan::to_string(*v4) : ipv6_text(address);
  url.port = address.port;
  return url;
}

// An empty fragment protects a last character that strip_pasted() would remove.
std::string Invite::to_string() const {
  std::string text = url.to_string();
  if (!secret) return strip_pasted(text) == text ? text : text.append("#");
  InviteKey key;
  key.front() = kKeyVersion;
  std::ranges::copy(secret->bytes(), key.begin() + 1);
  std::string after;
  if (is_hosted()) {
    text = "relan://";
  } else {
    text.replace(0, std::string_view("ws").size(), "relan");
    if (strip_pasted(text) != text) text += '#';
    const std::string name = secret->room_name();
    const size_t start = last_segment_at(text);
    require(text.compare(start, name.size(), name) == 0);
    after = text.substr(start + name.size());
    text.resize(start);
  }
  text.append(encode_key(key)).append(encode_addresses(addresses));
  return text.append(checksum_of(text, after)).append(after);
}

std::string plain_room_name(const std::array<uint8_t, kPlainNameRandomSize>& random) {
  std::string name;
  std::string half;
  for (const uint8_t byte : random) {
    half += kCodeAlphabet[byte % kCodeAlphabet.size()];
    if (half.size() < kHalfRandomLength) continue;
    name.append(name.empty() ? "" : "-").append(half).append(checksum_of(half));
    half.clear();
  }
  return name;
}

bool contains_invite_key(std::string_view text) {
  std::string digits = as_digits(text);
  std::erase_if(digits, [](char c) { return !is_letter(c) && !is_digit(c); });
  for (std::string_view rest = digits; rest.size() >= kKeyLength; rest.remove_prefix(1)) {
    InviteKey key;
    from_base32(rest, MutableBytes(key).first(1));
    if (key.front() == kKeyVersion && decode_key(rest, key)) return true;
  }
  return false;
}

std::variant<Invite, std::string> parse_invite(std::string_view text) {
  if (text.size() > kMaxPastedSize) return "it is longer than 2,048 characters";
  const std::string stripped = strip_pasted(text);
  if (has_keyed_scheme(stripped)) {
    auto decoded = decode_keyed(stripped);
    return std::holds_alternative<Invite>(decoded) ? decoded : decode_keyed(to_lower(stripped));
  }
  // A keyed invite whose scheme was edited would send its secret to the relay, as the name of a plain room.
  if (contains_invite_key(text))
    return "it is damaged: it has the code of an encrypted room, so it must start with relan:// or relans://";
  if (!list_contains("ws,wss", stripped.substr(0, stripped.find("://"))))
    return "it does not start with relan://, relans://, ws://, wss://, http:// or https://";
  auto parsed = parse_url(stripped);
  auto* url = std::get_if<Url>(&parsed);
  if (url == nullptr) return std::move(*std::get_if<std::string>(&parsed));
  // A fragment looks like a key, so ignoring one could make a player believe that a room is encrypted.
  if (!url->fragment.empty()) return "it has a part after '#', which no invite has";
  // A relay's front page, which is also what remains of a keyed room's web address without its fragment.
  const std::string scheme = to_lower(text.substr(0, text.find("://")));
  std::string_view target = url->target;
  if (scheme.ends_with(url->secure ? "https" : "http") && take_until(target, '?').ends_with('/'))
    return "it names a relay but no room";
  if (!restore_plain_name(url->target)) return kDamaged;
  return Invite{std::move(*url)};
}

// A damaged code may be in pieces, anywhere after the host, or in place of the host.
std::string printable_invite(std::string_view text) {
  constexpr size_t kMostShown = 20;  // letters and digits, which are fewer than a secret has
  if (has_keyed_scheme(strip_pasted(text))) return "relan://...";
  const size_t scheme_end = text.find("://");
  size_t start = 0;  // of the path
  if (scheme_end <= std::string_view("relans").size()) {
    const std::string_view host = text.substr(scheme_end + 3);
    const bool may_be_code = host.starts_with('0') || host.find_first_of(".:/") > kMostShown;
    if (!may_be_code) start = text.find('/', scheme_end + 3) + 1;
  }
  if (contains_invite_key(text)) return "...";
  const auto count =
      std::ranges::count_if(text.substr(start), [](char c) { return is_letter(c) || is_digit(c); });
  if (static_cast<size_t>(count) <= kMostShown) return printable(text);
  return start > kKeyLength + 8 ? "..." : printable(text.substr(0, start)).append("...");
}

}  // namespace relan::link
