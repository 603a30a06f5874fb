#include "apps/ui/stored_file.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/stream_parser.hpp>

#include "apps/cli/machine.h"
#include "platform/os/random.h"
#include "platform/os/text_file.h"

namespace relan::ui {
namespace {

std::runtime_error wrong_type(std::string_view key, const char* wanted) {
  return std::runtime_error("\"" + std::string(key) + "\" must be " + wanted);
}

std::string checked_text(const boost::json::value& value, std::string_view key, const char* wanted) {
  if (!value.is_string()) throw wrong_type(key, wanted);
  std::string text(value.as_string());
  if (std::ranges::any_of(text, [](char c) { return static_cast<uint8_t>(c) < ' '; }))
    throw wrong_type(key, "one line of text. Write a backslash as two");
  return text;
}

}  // namespace

boost::json::object parse_file(ByteView file) {
  if (file.size() > kMaxFileSize) throw std::runtime_error("the file is too long");
  const std::string text = os::plain_text(text_of(file));
  if (!is_utf8(bytes_of(text))) throw std::runtime_error("the file is not saved as UTF-8");
  boost::json::stream_parser parser({}, {.allow_comments = true, .allow_trailing_commas = true});
  boost::json::error_code error;
  const size_t parsed = parser.write(text + "\n", error);
  if (!error) parser.finish(error);
  if (error) {
    const auto line = std::ranges::count(std::string_view(text).substr(0, parsed), '\n') + 1;
    throw std::runtime_error("the file is not valid JSON, at line " + std::to_string(line));
  }
  boost::json::value value = parser.release();
  const boost::json::value* version = value.is_object() ? value.as_object().if_contains("version") : nullptr;
  if (version == nullptr || !version->is_int64() || version->as_int64() < 1)
    throw std::runtime_error("the file lacks \"version\": 1");
  if (version->as_int64() > kFileVersion) throw NewerFile();
  return std::move(value.as_object());
}

Fields::Fields(const boost::json::value& object, std::string_view known) : object_(object.if_object()) {
  if (object_ == nullptr) throw std::runtime_error("an entry is not in braces");
  for (const auto& member : *object_) {
    const std::string key(member.key());
    if (!list_contains(known, key) || key != to_lower(key))
      throw std::runtime_error("\"" + printable(key, 40) + "\" is no known key");
  }
}

std::string Fields::text(std::string_view key) const {
  return has(key) ? checked_text(object_->at(key), key, "text in quotes") : "";
}

std::vector<std::string> Fields::texts(std::string_view key) const {
  std::vector<std::string> all;
  for (const auto& element : list(key))
    all.push_back(checked_text(element, key, "a list of texts in quotes"));
  return all;
}

bool Fields::flag(std::string_view key, bool missing) const {
  if (has(key) && !object_->at(key).is_bool()) throw wrong_type(key, "true or false");
  return has(key) ? object_->at(key).as_bool() : missing;
}

uint64_t Fields::number(std::string_view key, uint64_t max) const {
  boost::json::error_code error;
  const auto value = has(key) ? object_->at(key).to_number<uint64_t>(error) : 0;
  if (error || value > max) throw wrong_type(key, ("a number up to " + std::to_string(max)).c_str());
  return value;
}

std::span<const boost::json::value> Fields::list(std::string_view key) const {
  if (!has(key)) return {};
  const boost::json::array* array = object_->at(key).if_array();
  if (array == nullptr) throw wrong_type(key, "a list in square brackets");
  return {array->data(), array->size()};
}

std::optional<std::string> StoredFile::load(const std::function<void(const boost::json::value&)>& read) {
  std::error_code error;
  if (!std::filesystem::exists(path_, error) && !error) return std::nullopt;
  const std::string start = "cannot read " + library::text_of_path(path_) + ": ";
  std::string fault = "the file cannot be opened";
  try {
    if (const auto text = library::read_part(path_, 0, kMaxFileSize + 1)) {
      read(parse_file(bytes_of(*text)));
      return std::nullopt;
    }
  } catch (const NewerFile& newer) {
    fault = newer.what();
  } catch (const std::runtime_error& damage) {
    fault = damage.what();
    std::filesystem::path kept = path_;
    kept += ".damaged-" + to_hex(os::random_bytes<4>());
    std::filesystem::rename(path_, kept, error);
    if (!error) {
      return start + fault + ". relan has kept the file as " + library::text_of_path(kept.filename()) +
             ", and starts without it.";
    }
  }
  refusal_ = start + fault + ". relan leaves the file as it is, and saves no changes until you move it away.";
  return refusal_;
}

void StoredFile::save(boost::json::object fields) const try {
  if (refusal_) throw std::runtime_error(*refusal_);
  fields["version"] = kFileVersion;
  const std::string text = boost::json::serialize(fields) + "\n";
  if (text.size() > kMaxFileSize) throw std::system_error(EFBIG, std::generic_category());
  cli::replace_private_file(path_, text);
} catch (const std::system_error& error) {
  throw std::runtime_error("cannot save " + library::text_of_path(path_) + ": " + error.code().message() +
                           ". See that the disk has free space, and that you may write there.");
}

}  // namespace relan::ui
