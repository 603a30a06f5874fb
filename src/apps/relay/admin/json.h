// JSON from outside, and what goes into ours.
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

// Why something was not done: an HTTP status, and a text for the operator.
class ApiError : public std::runtime_error {
 public:
  ApiError(int code, const std::string& text) : std::runtime_error(text), status(code) {}

  int status;
};

// These throw ApiError with 400.
json::value parse_json(std::string_view text);
json::object parse_object(std::string_view text);

// An object's members. One that is missing or null is empty, zero or false. One of another type throws
// ApiError with 400.
class JsonFields {
 public:
  // It outlives this.
  explicit JsonFields(const json::object& object) : object_(object) {}
  explicit JsonFields(const json::value& value);

  [[nodiscard]] bool has(std::string_view name) const { return find(name) != nullptr; }
  [[nodiscard]] std::string text(std::string_view name, size_t longest = 4096) const;
  [[nodiscard]] int64_t number(std::string_view name, int64_t least, int64_t most) const;
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] const json::array& array(std::string_view name) const;
  [[nodiscard]] const json::object& object(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> texts(std::string_view name) const;

 private:
  [[nodiscard]] const json::value* find(std::string_view name) const;

  const json::object& object_;
};

std::string to_text(const json::value& value);
// Text that is not UTF-8 is taken for Latin-1.
std::string as_utf8(std::string_view text);

using WallTime = std::chrono::system_clock::time_point;
// RFC 3339, in UTC.
std::string timestamp(WallTime time = std::chrono::system_clock::now());

}  // namespace relan::admin
