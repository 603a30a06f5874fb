#include "apps/launcher/linux/desktop.h"

#include <sys/wait.h>

#include <csignal>

#include "apps/launcher/common/error.h"
#include "apps/launcher/common/messages.h"
#include "apps/launcher/linux/desktop_helper.h"
#include "apps/launcher/linux/helper_process.h"
#include "apps/launcher/linux/listening_sockets.h"

namespace relan::launcher {
namespace {

constexpr int kHelperTimeoutMs = 60000;  // longer than the helper waits for its daemons

std::vector<StreamAddress> addresses_of(const std::string& host, uint16_t port) {
  std::vector<StreamAddress> addresses;
  for (const os::SocketAddress& address : os::resolve(host, port).addresses) addresses.emplace_back(address);
  return addresses;
}

std::vector<StreamAddress> loopback_addresses(uint16_t port) {
  std::vector<StreamAddress> addresses;
  for (const char* host : {"127.0.0.1", "::1"}) {
    os::SocketAddress address = os::SocketAddress::parse(host).value();
    address.set_port(port);
    addresses.emplace_back(address);
  }
  return addresses;
}

// Forwarding would only slow the clients of a server that also has a socket file.
bool needs_forwarding(const LocalService& service) {
  if (service.socket_file.empty()) return true;
  if (access(service.socket_file.c_str(), W_OK) == 0 && machine_has_unix_socket(service.socket_file))
    return false;
  return machine_has_unix_socket("@" + service.abstract_name);
}

std::string place_of(const LocalService& service) {
  if (service.port == 0) return "the abstract socket " + printable(service.abstract_name);
  return "TCP port " + std::to_string(service.port) + " of " +
         (service.host.empty() ? "this computer" : printable(service.host));
}

}  // namespace

Desktop::Desktop(os::EventLoop& loop, GameProcess& game, const DesktopVariables& variables, bool internet,
                 Hint hint)
    : loop_(loop),
      internet_(internet),
      hint_(std::move(hint)),
      hint_watch_(loop,
                  [this](uint32_t) {
                    if (const auto message = helper_hints_.receive()) return give_hint(message->text);
                    hint_watch_.stop();
                  }),
      refusal_watch_(loop, [this](uint32_t) {
        if (const auto port = read_refused_port(refusals_.get())) handle_refusal(*port);
      }) {
  {
    auto requests = SupervisorChannel::make_pair();
    auto hints = SupervisorChannel::make_pair();
    const DesktopHelperSetup setup{game.fds().supervisor.get(), game.fds().game_namespace.get(),
                                   system_bus_path(variables)};
    helper_ = fork_helper([&] { run_desktop_helper(requests.second, hints.second, setup); });
    requests_ = std::move(requests.first);
    helper_hints_ = std::move(hints.first);
  }
  auto reply = await_helper();
  if (!reply || reply->kind == SupervisorMessage::Kind::kFailed) {
    stop_helper();
    throw CommandError("relan could not hide this computer's D-Bus system bus (" +
                       (reply ? reply->text : "its lan-desktop process did not answer") +
                       "), so the game was not started: it could have announced itself on your real network. "
                       "If relan runs in a container, allow it to mount a tmpfs.");
  }
  hint_watch_.set(helper_hints_.fd(), POLLIN);
  if (reply->fds.empty()) return;
  refusals_ = std::move(reply->fds.front());
  refusal_watch_.set(refusals_.get(), POLLIN);
}

Desktop::~Desktop() { stop_helper(); }

void Desktop::stop_helper() {
  shutdown(requests_.fd(), SHUT_RDWR);
  kill(helper_, SIGCONT);  // a stopped helper would never exit
  waitpid(helper_, nullptr, 0);
}

std::optional<SupervisorMessage> Desktop::await_helper() {
  return requests_.ready(kHelperTimeoutMs) ? requests_.receive() : std::nullopt;
}

void Desktop::prepare_for(const DesktopVariables& variables) {
  for (const LocalService& service : desktop_services(variables)) {
    if (needs_forwarding(service)) forward(service);
  }
  if (const auto host = remote_sound_server(variables); host && !internet_) {
    give_hint("your sound server (PULSE_SERVER) is on " + printable(*host) +
              ", which the game cannot reach from the room. For sound, add --internet.");
  }
}

void Desktop::allow_local(uint16_t port) { forward({.description = "a local service", .port = port}); }

void Desktop::forward(const LocalService& service) {
  const auto refuse = [&](const std::string& reason) {
    give_hint("the game cannot reach " + service.description + " at " + place_of(service) + ": " + reason +
              ". Leave the room, and start this game with 'relan join' or 'relan host'.");
  };
  const std::pair key{service.port, service.abstract_name};
  if (const auto earlier = forwarded_.find(key); earlier != forwarded_.end()) {
    // A game that starts inside the room knows a remote display by its port on the loopback.
    if (!service.host.empty() && earlier->second != service.host) refuse("that port leads elsewhere");
    return;
  }
  if (forwarded_.size() == kMaxServices) return refuse("the room has too many local services");

  const std::string failure = "the game tried to reach " + service.description + " at " + place_of(service) +
                              ", but nothing answers there. Start that program, then try again.";
  int error = 0;
  if (service.port == 0) {
    const StreamAddress address('\0' + service.abstract_name);
    error = listen_in_game(address, {address}, failure);
  } else {
    // Both loopback addresses lead to the service, because the game cannot tell which of them would refuse.
    const std::vector<StreamAddress> inside = loopback_addresses(service.port);
    const auto targets = service.host.empty() ? inside : addresses_of(service.host, service.port);
    error = listen_in_game(inside.front(), targets, failure);
    if (error == 0) listen_in_game(inside.back(), targets, failure);  // fails without IPv6
  }
  if (error == 0) forwarded_[key] = service.host;
  // An abstract socket that is in use is the service itself, started in the room.
  if (error != 0 && (error != EADDRINUSE || service.port != 0)) refuse(os::describe(error));
}

int Desktop::listen_in_game(const StreamAddress& address, const std::vector<StreamAddress>& targets,
                            const std::string& failure_hint) {
  requests_.send({.kind = SupervisorMessage::Kind::kSocket, .value = address.family()});
  auto reply = await_helper();
  if (!reply || reply->fds.empty()) return ENOTSOCK;
  if (!listen_at(reply->fds.front().get(), address)) return errno;
  forwarders_.emplace_back(
      loop_, std::move(reply->fds.front()),
      SocketForwarder::Handlers{.targets = [targets](int /*client*/) { return targets; },
                                .failed = [this, failure_hint] { give_hint(failure_hint); }});
  return 0;
}

// Games also try ports where nothing listens on the machine either, such as that of their own server while it
// starts. Those get no hint.
void Desktop::handle_refusal(uint16_t port) {
  if (refused_ports_.size() == kMaxRefusedPorts || !refused_ports_.insert(port).second) return;
  if (!machine_listens_on(port)) return;
  give_hint(describe_unreachable_port(port));
}

void Desktop::give_hint(const std::string& text) {
  if (given_hints_.size() < kMaxHints && given_hints_.insert(text).second) hint_(text);
}

}  // namespace relan::launcher
