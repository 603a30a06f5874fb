// Tests the check of environment variables that relan.exe makes. tests/relay has the check on Linux.
#include "apps/cli/variables.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "games/babo/cli/commands.h"

namespace relan::test::variables_test {
namespace {

bool is_refused(const std::string& name) {
  const bool was_set = cli::read_variable(name).has_value();
  setenv(name.c_str(), "1", 0);
  bool refused = false;
  try {
    cli::refuse_misspelled_player_variables();
  } catch (const cli::UsageError&) {
    refused = true;
  }
  if (!was_set) unsetenv(name.c_str());
  return refused;
}

TEST(PlayerVariables, AMisspelledOneIsRefused) {
  for (const char* name : {"RELAN_NO_DIRCT", "RELAN_NODIRECT", "RELAN_NO-DIRECT", "RELAN_TOKN", "RELAN_DTH"})
    EXPECT_TRUE(is_refused(name)) << name;
}

TEST(PlayerVariables, NoneOfServeLooksLikeAMisspelledOne) {
  for (const std::string& name : cli::serve_variables({babo::make_module}))
    EXPECT_FALSE(is_refused(name)) << name;
  for (const std::string& name : cli::player_variables()) EXPECT_FALSE(is_refused(name)) << name;
}

}  // namespace
}  // namespace relan::test::variables_test
