#include "apps/cli/internet_host.h"

#include "apps/cli/listen.h"
#include "apps/launcher/common/messages.h"
#include "apps/reach/service/driver.h"

namespace relan::cli {
namespace {

reach::HostService::Options service_options(const BuiltInRelay& relay, uint64_t rank,
                                            std::function<void(const reach::Findings&)> report) {
  // The router forwards to the address on the default route, where a relay with --listen may not be.
  const auto outgoing = reach::outgoing_address(AF_INET);
  return {.nodes = reach::DhtNodes::from_environment(),
          .rank = rank,
          .tcp = on_this_machine(relay.address()),
          .udp = on_this_machine(relay.udp_address().value_or(os::SocketAddress(Endpoint()))),
          .asks_router =
              relay.address().is_unspecified() || (outgoing && outgoing->ip == relay.address().bytes()),
          .on_findings = std::move(report),
          .on_failure = [](const std::string& error) {
            launcher::print_notice(error +
                                   ", so only friends who reach an address in the invite can play. "
                                   "Close other programs, and host again.");
          }};
}

}  // namespace

bool InternetHost::has_ipv6() { return reach::outgoing_address(AF_INET6).has_value(); }

InternetHost::InternetHost(const BuiltInRelay& relay, uint64_t rank, const os::SocketAddress& own)
    : ports_(relay.describe_ports()),
      service_(service_options(relay, rank, [this](const reach::Findings& findings) { report(findings); })) {
  const bool is_dual_stack = relay.address().is_unspecified() && relay.address().family() == AF_INET6;
  auto ipv6 = is_dual_stack ? reach::outgoing_address(AF_INET6) : std::nullopt;
  if (ipv6) ipv6->port = own.port();
  // On a machine with IPv6, `own` is the global IPv6 address, and the LAN may have guests without one.
  auto lan = is_dual_stack ? reach::outgoing_address(AF_INET).value_or(own.endpoint()) : own.endpoint();
  lan.port = own.port();

  if (ipv6 && *ipv6 != lan) own_addresses_.push_back(*ipv6);
  own_addresses_.push_back(lan);
}

std::vector<IpEndpoint> InternetHost::addresses_with(const std::optional<IpEndpoint>& mapped) const {
  std::vector<IpEndpoint> addresses = own_addresses_;
  if (mapped) addresses.insert(addresses.begin(), *mapped);
  return addresses;
}

void InternetHost::report_on(link::Invite invite) {
  const std::lock_guard lock(mutex_);
  invite_ = std::move(invite);
}

void InternetHost::replace_invite(link::Invite invite) {
  const std::lock_guard lock(mutex_);
  if (invite_) invite_ = std::move(invite);
}

void InternetHost::report(reach::Findings findings) {
  const std::lock_guard lock(mutex_);
  if (!invite_) return;
  if (own_addresses_.front().ipv4()) findings.contact.ipv6.reset();  // the relay does not listen there
  const std::string verdict = reach::describe_reach(findings, ports_);
  if (std::exchange(verdict_, verdict) != verdict) launcher::print_notice(verdict + ".");
  if (!findings.is_mapped() || findings.mapping.tcp == invite_->addresses.front()) return;
  invite_ = link::Invite::hosted(invite_->secret.value(), addresses_with(findings.mapping.tcp));
  launcher::print_notice(
      "your invite still works. Only friends whose network blocks UDP, or who use --no-direct, need this "
      "newer one:\n\n    relan join " +
      invite_->to_string() + "\n");
}

}  // namespace relan::cli
