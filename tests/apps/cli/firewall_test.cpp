#include "apps/cli/firewall.h"

#include <gmock/gmock.h>

namespace relan::cli {
namespace {

TEST(Firewall, NamesTheWorstProblemThatIsKnown) {
  using enum FirewallAccess;
  using testing::HasSubstr;
  EXPECT_FALSE(describe_firewall_problem({kAllowed, kAllowed}));
  EXPECT_FALSE(describe_firewall_problem({kUnknown, kUnknown}));
  EXPECT_THAT(describe_firewall_problem({kBlocked, kRestricted}).value(), HasSubstr("blocks relan"));
  EXPECT_THAT(describe_firewall_problem({kRestricted, kBlocked}).value(), HasSubstr("blocks UDP"));
  EXPECT_THAT(describe_firewall_problem({kUnknown, kRestricted}).value(), HasSubstr("only some networks"));
}

}  // namespace
}  // namespace relan::cli
