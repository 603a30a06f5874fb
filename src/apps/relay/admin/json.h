// Validates untrusted JSON, and formats text and times for the admin API's JSON.
#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <chrono>
#include <optional>
#include <stdexcept>
#include <vector>

namespace relan::admin {

namespace json = boost::json;

// A failed admin operation: an HTTP status, and a message for the operator.
struct ApiError : std::runtime_error {
  ApiError(int code, const std::string& text) : std::runtime_error(text), status(code) {}

  int status;
};

// These throw ApiError with 400.
json::value parse_json(std::string_view text);
json::object parse_object(std::string_view text);
// As parse_object(), but also refuses a name that occurs twice in an object, which would lose a value.
json::object parse_strict_object(std::string_view text);

// Typed access to an object's members. A missing or null member reads as empty, zero or false. A member of
// the wrong type throws ApiError with 400. The object must outlive the JsonFields.
class JsonFields {
 public:
  explicit JsonFields(const json::object& object) : object_(object) {}
  explicit JsonFields(const json::value& value);

  // Throws ApiError with 400 if the object has any other member, and names the nearest known one.
  void allow_only(std::initializer_list<std::string_view> known) const;

  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  [[nodiscard]] std::string text(std::string_view name, size_t longest = 4096) const;
  [[nodiscard]] int64_t number(std::string_view name, int64_t least, int64_t most) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] const json::array& array(std::string_view name) const;
  [[nodiscard]] const json::object& object(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> texts(std::string_view name) const;

 private:
  // Returns null for a missing or null member.
  [[nodiscard]] const json::value* find(std::string_view name) const;

  const json::object& object_;
};

std::string to_text(const json::value& value);
// Returns valid UTF-8 unchanged, and converts anything else from Latin-1.
std::string as_utf8(std::string_view text);

using WallTime = std::chrono::system_clock::time_point;
// RFC 3339, in UTC.
std::string timestamp(WallTime time = std::chrono::system_clock::now());

}  // namespace relan::admin
