#include "apps/cli/firewall.h"

namespace relan::cli {

std::optional<std::string> describe_firewall_problem(FirewallState state) {
  using enum FirewallAccess;
  if (!state.has(kBlocked) && !state.has(kRestricted)) return std::nullopt;
  std::string problem = "lets only some networks reach relan, so friends elsewhere may be unable to join you";
  if (state.udp == kBlocked) problem = "blocks UDP to relan, so games that you host may lag";
  if (state.tcp == kBlocked) problem = "blocks relan, so friends may be unable to join you";
  return "Windows' firewall " + problem +
         ". If Windows asks, allow relan. Otherwise search Windows' settings for \"Allow an app through "
         "Windows Firewall\", and tick both Private and Public for relan";
}

}  // namespace relan::cli
