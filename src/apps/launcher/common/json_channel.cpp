#include "apps/launcher/common/json_channel.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "platform/os/socket.h"

namespace relan::launcher {

std::optional<boost::json::object> parse_json_object(std::string_view text) {
  boost::json::error_code error;
  boost::json::value value = boost::json::parse(text, error, {}, {.allow_invalid_utf8 = true});
  return value.is_object() ? std::optional(std::move(value.as_object())) : std::nullopt;
}

std::string text_in(const boost::json::object& object, std::string_view key) {
  const boost::json::value* member = object.if_contains(key);
  return member != nullptr && member->is_string() ? std::string(member->as_string()) : "";
}

std::vector<std::string> texts_in(const boost::json::object& object, std::string_view key) {
  std::vector<std::string> texts;
  const boost::json::value* member = object.if_contains(key);
  if (member == nullptr || !member->is_array()) return texts;
  for (const boost::json::value& element : member->as_array()) {
    if (element.is_string()) texts.emplace_back(element.as_string());
  }
  return texts;
}

bool flag_in(const boost::json::object& object, std::string_view key) {
  const boost::json::value* member = object.if_contains(key);
  return member != nullptr && *member == true;
}

bool JsonChannel::send(const boost::json::object& message) {
  const std::string line = boost::json::serialize(message) + "\n";
  {
    const std::lock_guard lock(mutex_);
    if (output_.size() + line.size() > kMaxQueued) return false;
    output_.append(bytes_of(line));
  }
  flush();
  return true;
}

bool JsonChannel::flush() {
  const std::lock_guard lock(mutex_);
  if (output_.empty()) return true;
  os::Send send{socket_.get(), output_.view()};
  os::send_one(send);
  output_.consume(send.sent);
  return output_.empty();
}

std::optional<boost::json::object> JsonChannel::receive() {
  for (std::array<uint8_t, 16 * kKiB> buffer{};;) {
    if (const size_t end = input_.find('\n'); end != std::string::npos) {
      auto message = parse_json_object(std::string_view(input_).substr(0, end));
      input_.erase(0, end + 1);
      is_closed_ = is_closed_ || !message;
      return message;
    }
    const ssize_t size = is_closed_ ? 0 : os::receive(socket_.get(), buffer);
    if (size <= 0 || input_.size() > kMaxQueued) {
      is_closed_ = size >= 0 || !os::try_again(os::last_error());
      return std::nullopt;
    }
    input_.append(text_of(ByteView(buffer).first(static_cast<size_t>(size))));
  }
}

}  // namespace relan::launcher
