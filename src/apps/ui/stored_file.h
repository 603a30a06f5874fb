#pragma once

#include <boost/json/object.hpp>
#include <filesystem>
#include <functional>
#include <optional>

#include "apps/library/files.h"

namespace relan::ui {

// The window's files are JSON objects with a "version". All three formats have this one.
inline constexpr int kFileVersion = 1;
inline constexpr size_t kMaxFileSize = 4 * kMiB;

struct NewerFile : std::runtime_error {
  NewerFile() : std::runtime_error("a newer relan wrote the file") {}
};

// Accepts a file as editors save it, with comments and trailing commas too. Throws std::runtime_error, whose
// text is a sentence fragment that names the fault.
boost::json::object parse_file(ByteView file);

// Reads the members of an object in such a file. A missing member has its type's default. Each function
// throws std::runtime_error, as parse_file() does.
class Fields {
 public:
  // Refuses a member that is not in the comma-separated list `known`, because that is a misspelled one.
  Fields(const boost::json::value& object, std::string_view known);

  [[nodiscard]] bool has(std::string_view key) const { return object_->contains(key); }
  [[nodiscard]] std::string text(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> texts(std::string_view key) const;
  [[nodiscard]] bool flag(std::string_view key, bool missing = false) const;
  [[nodiscard]] uint64_t number(std::string_view key, uint64_t max) const;
  [[nodiscard]] std::span<const boost::json::value> list(std::string_view key) const;

 private:
  const boost::json::object* object_;
};

// A file that the window reads at its start, and replaces after each change. Nothing that could not be read
// is ever overwritten: a damaged file is renamed, and any other stays, so that saving fails.
class StoredFile {
 public:
  explicit StoredFile(std::filesystem::path path) : path_(std::move(path)) {}

  // Calls `read`, which throws std::runtime_error for a fault. Returns a message for the player after a
  // fault.
  std::optional<std::string> load(const std::function<void(const boost::json::value&)>& read);
  // Throws std::runtime_error, with the remedy.
  void save(boost::json::object fields) const;

 private:
  std::filesystem::path path_;
  std::optional<std::string> refusal_;  // why the file must not be replaced
};

}  // namespace relan::ui
