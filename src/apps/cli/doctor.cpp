// "relan doctor": checks this machine, and each step of joining a room.
#include "apps/cli/commands.h"
#include "apps/cli/finding.h"
#include "apps/cli/machine.h"
#include "apps/cli/network_check.h"
#include "apps/cli/player.h"
#include "apps/cli/room_check.h"
#include "apps/cli/system_check.h"
#include "apps/cli/variables.h"
#include "apps/launcher/common/messages.h"
#include "core/diagnostics/round_trips.h"
#include "core/lan/lan_node.h"
#include "platform/link/diagnosis.h"
#include "platform/link/tcp_connector.h"
#include "platform/os/stop_requests.h"

namespace relan::cli {
namespace {

using Kind = link::Failure::Kind;

constexpr Duration kConnectTimeout = std::chrono::seconds(10);

// Each check prints its result, and returns whether the next check can run.
class RelayCheck {
 public:
  RelayCheck(launcher::LaunchOptions options, link::Invite invite)
      : options_(std::move(options)), invite_(std::move(invite)) {
    if (options_.tunnel) requests_.emplace(loop_);  // so that Ctrl-C removes the tunnel's port mapping
  }

  // A hosted invite has several addresses, and none of them has to answer.
  bool run() {
    return (invite_.is_hosted() || (check_dns() && check_tcp())) && check_upgrade() && room_.value().run();
  }

 private:
  static bool report(bool passed, std::string_view stage, const std::string& text) {
    print_finding(passed ? Verdict::kOk : Verdict::kFailed, stage, text);
    return passed;
  }

  bool check_dns() {
    const auto& proxy = options_.link.proxy;
    const std::string& host = proxy ? proxy->host : url_.host;
    const std::string who = printable(host) + (proxy ? ", the proxy of HTTPS_PROXY," : "");
    os::Resolved resolved = os::resolve(host, proxy ? proxy->port : url_.port);
    addresses_ = std::move(resolved.addresses);
    if (addresses_.empty()) {
      return report(
          false, "DNS",
          who + " has no address: " + resolved.error + ". Check its spelling, and that you are online.");
    }
    std::string list;
    for (const os::SocketAddress& address : addresses_)
      list.append(list.empty() ? "" : ", ").append(address.host());
    return report(true, "DNS", who + " is " + list);
  }

  bool check_tcp() {
    const Time start = os::clock_now();
    link::TcpConnector connector(loop_, addresses_);
    os::Fd socket = connector.take_socket();
    while (!socket && connector.error().empty() && loop_.now() < start + kConnectTimeout) {
      loop_.wait(std::min(connector.next_deadline(), start + kConnectTimeout));
      connector.handle_timeout(loop_.now());
      socket = connector.take_socket();
    }
    if (socket) {
      return report(true, "TCP",
                    os::SocketAddress::peer_of(socket.get()).to_string() + " answered in " +
                        diagnostics::to_text(os::clock_now() - start));
    }
    const std::string port = "port " + std::to_string(addresses_.front().port());
    const std::string advice =
        options_.link.proxy ? "That is the proxy's port. Check HTTPS_PROXY, or add the relay to NO_PROXY."
                            : link::private_address_advice(addresses_);
    if (!advice.empty()) {
      return report(
          false, "TCP",
          port + (connector.error().empty() ? " did not answer within 10 s" : ": " + connector.error()) +
              ". " + advice);
    }
    return report(false, "TCP",
                  connector.error().empty()
                      ? port +
                            " did not answer within 10 s. A firewall drops it, or the host's router does not "
                            "forward it."
                      : port + ": " + connector.error() +
                            ". Check that the host or relay is running, and the port in the invite.");
  }

  void report_encryption() const {
    if (invite_.secret) {
      print_finding(
          Verdict::kOk, "encryption",
          "the room is encrypted from player to player, so the relay cannot read the game's traffic");
    } else {
      print_finding(Verdict::kNote, "encryption",
                    "none in this plain room, so the relay can read the game's traffic. 'relan host' makes "
                    "an encrypted room");
    }
  }

  // Checks TLS and the WebSocket upgrade by joining the room. The other members see "doctor" join.
  bool check_upgrade() {
    lan::LanNode& node = node_.emplace(
        lan::LanNode::Options{
            .network = options_.network(loop_), .invite = invite_, .name = "doctor", .rejoin = false},
        os::clock_now());
    const transport::Transport& transport = node.transport();
    room_.emplace(loop_, node, options_.no_direct).wait_for_join();
    if (options_.tunnel) room_->omit_nat();  // check_network() has asked the DHT
    const auto failure = node.failure();
    const std::string why = failure ? launcher::explain_to_player(*failure, url_) : "";
    if (failure && (failure->kind == Kind::kUntrusted || failure->detail.starts_with("TLS")))
      return report(false, "TLS", why);
    const bool has_answered = !failure || failure->http_status != 0 || failure->kind == Kind::kRoomFull;
    if (!url_.secure && !transport.is_keyed())
      print_finding(Verdict::kNote, "TLS", "not used. Anyone on the network path can read ws:// traffic");
    if (url_.secure && has_answered) report(true, "TLS", "the certificate is trusted");
    if (failure && failure->is_host) return report(false, "host", why);
    if (failure) return report(false, failure->kind == Kind::kRoomFull ? "room" : "upgrade", why);
    report(true, "upgrade", "opened a WebSocket and joined the room");
    report_encryption();
    if (!transport.extended()) {  // the relay lacks relan's protocol extensions
      print_finding(Verdict::kNote, "relay",
                    "a stock relay, such as gasm-relay. Games work, but a broken connection drops you from "
                    "the room, and every player receives all traffic. 'relan serve' has neither problem");
      return true;
    }
    const auto& ticket = transport.ticket();  // what the relay issued for resuming on a new link
    const auto hold = std::chrono::floor<std::chrono::seconds>(ticket ? ticket->hold : Duration());
    return report(true, "relay",
                  "a relan relay. It keeps your place in the room for " + std::to_string(hold.count()) +
                      " s if your connection breaks");
  }

  launcher::LaunchOptions options_;
  link::Invite invite_;
  const link::Url& url_ = invite_.url;
  os::EventLoop loop_;
  std::optional<os::StopRequests> requests_;
  std::vector<os::SocketAddress> addresses_;
  std::optional<lan::LanNode> node_;
  std::optional<RoomCheck> room_;
};

bool run_checks(launcher::LaunchOptions options, const std::optional<link::Invite>& url) {
  const MachineCheck machine = check_machine();
  print_finding(machine.passed ? Verdict::kOk : Verdict::kFailed, machine.stage, machine.text);
  const bool runs_games = check_system();
  // A room on a relay needs no router and no DHT, and the DHT would see the address that --no-direct hides.
  if ((!url || url->is_hosted()) && !options.no_direct) check_network();
  if (!url) print_finding(Verdict::kNote, "relay", "not checked. Add the invite to check it");
  const bool is_reachable = !url || RelayCheck(std::move(options), *url).run();
  return machine.passed && runs_games && is_reachable;
}

// No finding should quote these, but a relay's or a proxy's answer may. A plain room's name is its only
// secret.
std::vector<std::string> secrets_of(const std::optional<link::Invite>& invite) {
  std::vector<std::string> secrets{environment(kTokenVariable)};
  if (invite) secrets.push_back(invite->to_string());
  if (invite && invite->url.target.size() > 1) secrets.push_back(invite->url.target);
  return secrets;
}

}  // namespace

int doctor(const Words& words) {
  Arguments arguments(
      "relan doctor [INVITE] [--no-direct] [--ca FILE]",
      R"(Finds out why you cannot play. It checks that this computer can start a game, and tests your router, your NAT
and the DHT. Given an invite, it also tests each step of joining that room, and measures the path, lag and loss
to each player. Each failure says what to do. On Windows it also saves a report that you can attach to a bug.)");
  arguments.example("relan doctor relan://CODE", "Check this computer and a friend's room.");
  PlayerOptions player;
  add_no_direct_option(arguments, player.options);
  add_ca_option(arguments, player.options);
  const auto positional = arguments.parse(words);
  if (!positional) return 0;
  player.positional = *positional;
  const auto url = positional->empty() ? std::nullopt : std::optional(invite_to_join(player));
  if (player.options.ca_file) player.options.link.tls = link::TlsContext::for_client(player.options.ca_file);

  const std::vector<std::string> secrets = secrets_of(url);
  try {
    const bool passed = run_checks(std::move(player.options), url);
    save_report(secrets);
    return launcher::exit_status_for(passed ? 0 : 1);
  } catch (const std::runtime_error& error) {
    printed_findings().append(error.what()).append("\n");
    save_report(secrets);
    throw;
  }
}

}  // namespace relan::cli
