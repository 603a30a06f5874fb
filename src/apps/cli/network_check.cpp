#include "apps/cli/network_check.h"

#include "apps/cli/finding.h"
#include "apps/launcher/common/options.h"
#include "apps/reach/service/driver.h"
#include "apps/reach/service/host_service.h"
#include "platform/os/random.h"
#include "platform/os/stop_requests.h"

namespace relan::cli {
namespace {

// Hosts an empty room. A socket that nobody reads stands in for the relay, so that the mapped port is ours.
reach::Findings try_hosting() {
  const os::Fd socket = os::udp_socket(os::SocketAddress(Endpoint()));
  os::EventLoop loop;
  const os::StopRequests requests(loop);  // so that Ctrl-C removes the mapping
  reach::Findings result;
  std::string failure;
  std::atomic<bool> is_done = false;
  const auto finish = [&](const reach::Findings& findings) {
    if (is_done) return;
    result = findings;
    is_done = true;
    os::StopRequests::wake();
  };
  reach::HostService service({.nodes = reach::DhtNodes::from_environment(),
                              .udp = os::SocketAddress::local_of(socket.get()),
                              .waits_for_dht = true,
                              .on_findings = finish,
                              .on_failure = [&](const std::string& error) {
                                if (!is_done) failure = error;
                                finish({});
                              }});
  const auto worker = service.serve(room::RoomSecret::generate(os::fill_random));
  while (!is_done) {
    loop.wait(kNever);
    if (os::StopRequests::take()) throw launcher::Interrupted{SIGINT};
  }
  if (!failure.empty()) throw std::runtime_error(failure + ". Close other programs, and try again.");
  return result;
}

void report_nat(const reach::Findings& findings) {
  const auto address = findings.contact.public_ip();
  if (!address)
    return print_finding(Verdict::kNote, "NAT", "unknown, because too few nodes of the DHT answered");
  const std::string seen = ". Your public address is " + os::SocketAddress(*address).host();
  if (findings.has_public_address()) return print_finding(Verdict::kOk, "NAT", "none" + seen);
  if (findings.contact.is_symmetric())
    return print_finding(Verdict::kNote, "NAT", "symmetric, which makes paths harder to open" + seen);
  print_finding(Verdict::kOk, "NAT", "a cone, through which paths can be opened" + seen);
}

}  // namespace

void check_network() {
  if (!reach::outgoing_address(AF_INET))
    return print_finding(Verdict::kNote, "router", "none, so the DHT and the NAT were not checked");
  const reach::Findings findings = try_hosting();
  const bool is_open = findings.is_mapped() || findings.has_public_address();
  print_finding(is_open ? Verdict::kOk : Verdict::kNote, "router", reach::describe_router(findings));
  if (findings.is_in_dht()) {
    print_finding(Verdict::kOk, "DHT",
                  std::to_string(findings.dht.answering) +
                      " nodes answered, and a test record was stored and read back");
  } else {
    print_finding(Verdict::kNote, "DHT",
                  reach::describe_dht_fault(findings.has_nodes, findings.dht.answering > 0) +
                      ". You can still join a host whose router forwards a port, or a room on a relay");
  }
  report_nat(findings);
  print_finding(is_open || findings.is_in_dht() ? Verdict::kOk : Verdict::kNote, "hosting",
                reach::describe_reach(findings, "relan's port"));
}

}  // namespace relan::cli
