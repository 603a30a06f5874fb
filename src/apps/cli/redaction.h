// Makes text fit for a public bug report.
#pragma once

#include <string>
#include <vector>

namespace relan::cli {

// Replaces each of `secrets`, each word that has the key of an invite, each public IP address, and a user's
// name in a Windows path: `user`, and the name of any folder in \Users. Ignores the case of ASCII letters.
std::string redact(std::string text, const std::vector<std::string>& secrets, const std::string& user);

}  // namespace relan::cli
