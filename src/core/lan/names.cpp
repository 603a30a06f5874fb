#include "core/lan/names.h"

#include <algorithm>

#include "core/bytes/address.h"
#include "core/bytes/reader.h"
#include "core/bytes/text.h"
#include "core/bytes/writer.h"

namespace relan::lan {
namespace {

constexpr uint8_t kHelloVersion = 1;

bool is_alphanumeric(char c) { return is_letter(c) || is_digit(c); }
bool is_name_character(char c) { return is_alphanumeric(c) || c == '-' || c == '_'; }

}  // namespace

bool is_valid_name(std::string_view name) {
  if (name.empty() || name.size() > kMaxNameLength || !is_alphanumeric(name.front())) return false;
  const std::string lower = to_lower(name);
  // Resolvers treat "7" and "0x7f000001" as addresses.
  const bool number =
      std::ranges::all_of(name, is_digit) ||
      (lower.starts_with("0x") && lower.find_first_not_of("0123456789abcdef", 2) == std::string::npos);
  const bool local = lower == "localhost" || lower == "ip6-localhost" || lower == "ip6-loopback";
  return std::ranges::all_of(name, is_name_character) && !number && !local;
}

std::string make_valid_name(std::string_view text) {
  std::string name;
  for (const char c : text) {
    if (is_alphanumeric(c) || (is_name_character(c) && !name.empty())) {
      name += c;
    } else if (!name.empty() && name.back() != '-') {
      name += '-';
    }
  }
  name.resize(std::min(name.size(), kMaxNameLength));
  while (name.ends_with('-')) name.pop_back();
  return is_valid_name(name) ? name : "player";
}

std::string numbered_name(std::string_view name, room::Index index) {
  const std::string number = std::to_string(index + 1);
  return std::string(name.substr(0, kMaxNameLength - number.size() - 1)).append("-").append(number);
}

std::string stock_name(room::Index index) { return std::string("nfs5-").append(std::to_string(index)); }

bool is_host_name(std::string_view host) {
  constexpr size_t kMaxHostName = 253;
  const auto allowed = [](char c) { return is_name_character(c) || c == '.'; };
  return !host.empty() && host.size() <= kMaxHostName && std::ranges::all_of(host, allowed);
}

std::variant<Alias, std::string> parse_alias(std::string_view text, bool or_address) {
  if (text.find('=') == std::string_view::npos) return "it has no '='";
  const std::string_view host = trim(take_until(text, '='));
  text = trim(text);
  if (!is_host_name(host)) return "the part before '=' is not a host name";
  if (std::ranges::all_of(host, [](char c) { return is_digit(c) || c == '.'; }))
    return "the part before '=' is an address, and only names can be redirected";
  if (equals_ignoring_case(host, "localhost")) return "localhost cannot be redirected";
  if (!is_valid_name(text) && !(or_address && parse_ipv4(text)))
    return "the part after '=' is not a member's name";
  return Alias{std::string(host), std::string(text)};
}

Bytes encode_hello(std::string_view name, std::string_view profile) {
  Writer<2 + kMaxNameLength + kMaxProfileSize> out;
  out.u8(kHelloVersion).u8(static_cast<uint8_t>(name.size())).bytes(bytes_of(name)).bytes(bytes_of(profile));
  return {out.view().begin(), out.view().end()};
}

std::optional<std::string> parse_hello(ByteView data) {
  // Later versions keep these fields and may append more.
  Reader reader(data);
  const uint8_t version = reader.u8();
  const std::string_view name = text_of(reader.bytes(reader.u8()));
  if (!reader.ok() || version < kHelloVersion || !is_valid_name(name)) return std::nullopt;
  return std::string(name);
}

}  // namespace relan::lan
