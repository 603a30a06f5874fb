// A fixture with an empty home folder, to which the environment leads.
#pragma once

#include <gmock/gmock.h>

#include <fstream>

#include "apps/library/search.h"
#include "support/bytes.h"

namespace relan::test {

class LibraryHome : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "relan-library-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    home = std::filesystem::canonical(name);
    for (const char* variable : {"XDG_DATA_HOME", "XDG_CONFIG_HOME", "LC_ALL", "LC_MESSAGES", "LANG"})
      set(variable, "");
    set("HOME", home);
    set("PATH", home + "/bin");
    set("XDG_DATA_DIRS", home + "/share");
  }

  void TearDown() override {
    for (const auto& [name, value] : before_)
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    std::filesystem::remove_all(home);
  }

  void set(const char* name, const std::string& value) {
    const char* old = getenv(name);
    before_.emplace(name, old != nullptr ? std::optional<std::string>(old) : std::nullopt);
    setenv(name, value.c_str(), 1);
  }

  // Returns the full path. "$HOME" in the contents stands for the home folder.
  std::string write(const std::string& name, std::string contents = "") const {
    const std::filesystem::path file = home + "/" + name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << replaced(std::move(contents), "$HOME", home);
    return file;
  }

  std::string install(const std::string& name, const std::string& contents = "#!/bin/sh\n") const {
    const std::string file = write(name, contents);
    std::filesystem::permissions(file, std::filesystem::perms::owner_all);
    return file;
  }

  // Leaves out the games of this machine's own Flatpak, which no variable hides.
  [[nodiscard]] static std::vector<library::Game> games() {
    std::vector<library::Game> found = library::find_games().games;
    std::erase_if(found,
                  [](const library::Game& game) { return game.program.ends_with("/usr/bin/flatpak"); });
    return found;
  }

  // Returns "id | title | command | folder" for each game. The command starts with its environment and Wine.
  [[nodiscard]] Lines lines() const {
    Lines found;
    for (const library::Game& game : games()) {
      std::string line = game.id + " | " + game.title + " | ";
      for (const auto& [name, value] : game.environment)
        line.append(name).append("=").append(value).append(" ");
      if (game.kind == library::Kind::kWindows) line += "wine(" + game.wine + ") ";
      line += game.program;
      for (const std::string& argument : game.arguments) line += " [" + argument + "]";
      found.push_back(replaced(line + " | " + game.folder, home, "~"));
    }
    return found;
  }

  static std::string replaced(std::string text, std::string_view from, std::string_view to) {
    for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
      text.replace(at, from.size(), to);
    return text;
  }

  std::string home;

 private:
  std::map<std::string, std::optional<std::string>> before_;
};

}  // namespace relan::test
