#include "apps/relay/admin/json.h"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <ctime>

#include "core/bytes/spelling.h"
#include "core/bytes/text.h"

namespace relan::admin {
namespace {

ApiError wrong(std::string_view name, const std::string& wanted) {
  return {400, printable(name) + " takes " + wanted};
}

const json::object& as_object(const json::value& value) {
  if (!value.is_object()) throw ApiError(400, "a JSON object is needed, as in {\"name\": \"value\"}");
  return value.get_object();
}

// Counts the members of all objects in well-formed JSON, by the colons outside strings.
size_t count_members(std::string_view text) {
  size_t count = 0;
  bool is_in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') is_in_string = !is_in_string;
    if (text[at] == ':' && !is_in_string) ++count;
    if (text[at] == '\\') ++at;
  }
  return count;
}

}  // namespace

json::value parse_json(std::string_view text) {
  json::error_code error;
  json::value value = json::parse(text, error);
  if (error) throw ApiError(400, "this is not JSON: " + error.message());
  return value;
}

json::object parse_object(std::string_view text) { return as_object(parse_json(text)); }

json::object parse_strict_object(std::string_view text) {
  json::object object = parse_object(text);
  if (count_members(text) != count_members(json::serialize(object)))
    throw ApiError(400, "an object has two members with the same name. Give each member once");
  return object;
}

JsonFields::JsonFields(const json::value& value) : object_(as_object(value)) {}

void JsonFields::allow_only(std::initializer_list<std::string_view> known) const {
  for (const auto& member : object_) {
    const std::string_view name = member.key();
    if (std::ranges::find(known, name) != known.end()) continue;
    const std::string advice = known.size() == 0
                                   ? "This request takes no members"
                                   : "Did you mean \"" + std::string(nearest_name(name, known)) + "\"?";
    throw ApiError(400, "there is no member \"" + printable(name.substr(0, 64)) + "\". " + advice);
  }
}

const json::value* JsonFields::find(std::string_view name) const {
  const json::value* value = object_.if_contains(name);
  return value == nullptr || value->is_null() ? nullptr : value;
}

std::string JsonFields::text(std::string_view name, size_t longest) const {
  const json::value* value = find(name);
  if (value == nullptr) return {};
  const json::string* text = value->if_string();
  if (text == nullptr || text->size() > longest || text->find('\0') != json::string::npos)
    throw wrong(name, "text of up to " + std::to_string(longest) + " bytes");
  return std::string(*text);
}

int64_t JsonFields::number(std::string_view name, int64_t least, int64_t most) const {
  const json::value* value = find(name);
  if (value == nullptr) return 0;
  json::error_code error;
  const auto number = value->to_number<int64_t>(error);
  if (error || number < least || number > most)
    throw wrong(name, "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  return number;
}

bool JsonFields::flag(std::string_view name) const {
  const json::value* value = find(name);
  if (value != nullptr && !value->is_bool()) throw wrong(name, "true or false");
  return value != nullptr && value->get_bool();
}

const json::array& JsonFields::array(std::string_view name) const {
  static const json::array kNone;
  const json::value* value = find(name);
  if (value != nullptr && !value->is_array()) throw wrong(name, "a list");
  return value == nullptr ? kNone : value->get_array();
}

const json::object& JsonFields::object(std::string_view name) const {
  static const json::object kNone;
  const json::value* value = find(name);
  if (value != nullptr && !value->is_object()) throw wrong(name, "an object");
  return value == nullptr ? kNone : value->get_object();
}

std::vector<std::string> JsonFields::texts(std::string_view name) const {
  std::vector<std::string> texts;
  for (const json::value& item : array(name)) {
    if (!item.is_string()) throw wrong(name, "a list of texts");
    texts.emplace_back(item.get_string());
  }
  return texts;
}

std::string to_text(const json::value& value) { return json::serialize(value); }

std::string as_utf8(std::string_view text) {
  if (is_utf8(bytes_of(text))) return std::string(text);
  std::string converted;
  for (const uint8_t byte : bytes_of(text)) append_utf8(converted, byte);
  return converted;
}

std::string timestamp(WallTime time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&seconds, &parts))};
}

}  // namespace relan::admin
