#pragma once

#include <boost/json/object.hpp>

#include "apps/cli/arguments.h"

namespace relan::ui {

// The player's choices, as settings.json and the page have them. Most stand for an option of "relan host".
struct Settings {
  // Throws std::runtime_error, which names the fault.
  static Settings from_json(const boost::json::value& object);
  [[nodiscard]] boost::json::object to_json() const;
  // Returns the words that follow "relan host", or the invite of "relan join".
  [[nodiscard]] cli::Words options(bool makes_room) const;

  std::string name;  // a valid one; empty for the login name
  std::string relay;
  bool lan_only = false;
  bool no_direct = false;
  bool internet = false;
  std::string local_ports;  // numbers, with spaces or commas between them
  bool links = true;        // see register_links()
  std::string dosbox;       // a path; empty to search

  friend bool operator==(const Settings&, const Settings&) = default;
};

}  // namespace relan::ui
