#include "apps/launcher/linux/system_bus.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>
#include <set>

#include "apps/launcher/linux/bus_bridge.h"
#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/helper_process.h"
#include "apps/launcher/linux/private_socket.h"

namespace relan::launcher {
namespace {

constexpr const char* kBusFolder = "/var/run/dbus";
constexpr const char* kBusSocket = "/system_bus_socket";
// Abstract sockets, in the game's network namespace. The first serves a machine that has no kBusFolder.
constexpr const char* kPublicBusName = "relan-system-bus";
constexpr const char* kDaemonBusName = "relan-dbus-daemon";
constexpr int kDaemonStartMs = 20000;
constexpr size_t kMaxLogLine = 4 * kKiB;

// The daemons' files are in a /run that only the daemons see.
constexpr std::string_view kBusConfig = R"(<busconfig>
  <type>system</type>
  <auth>EXTERNAL</auth>
  <listen>unix:abstract=relan-dbus-daemon</listen>
  <servicedir>/run/services</servicedir>
  <policy context="default">
    <allow own="*"/>
    <allow send_destination="*"/>
    <allow receive_sender="*"/>
  </policy>
</busconfig>
)";

// Without use-ipv6=no, games would get link-local addresses, which many of them use without the adapter.
constexpr std::string_view kAvahiConfig = R"([server]
use-ipv6=no
[wide-area]
enable-wide-area=no
[publish]
publish-aaaa-on-ipv4=no
publish-hinfo=no
publish-workstation=no
)";

std::string abstract_path(const char* name) { return std::string(1, '\0') + name; }

// Returns an empty string if the program is not installed. The path has no link, because links may lead
// through /run.
std::string find_daemon(const std::string& name) {
  const char* variable = std::getenv("PATH");
  const std::string folders =
      "/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/sbin:" + std::string(variable != nullptr ? variable : "");
  for (std::string_view rest = folders; !rest.empty();) {
    const std::filesystem::path folder = take_until(rest, ':');
    std::error_code error;
    const std::filesystem::path path = std::filesystem::canonical(folder / name, error);
    if (folder.is_absolute() && !error && access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

void cover_with_text(const char* target, const std::string& text) {
  const std::string path = "/run/" + std::filesystem::path(target).filename().string();
  create_file(path, text);
  if (access(target, F_OK) == 0)
    os::check(mount(path.c_str(), target, nullptr, MS_BIND, nullptr), "cover a file");
}

// Moves the caller to a mount namespace in which both daemons run as the player.
void prepare_daemon_files(const std::string& avahi) {
  os::check(unshare(CLONE_NEWNS), "make a mount namespace");
  cover_folder("/run");
  if (!std::filesystem::equivalent("/run", "/var/run")) cover_folder("/var/run");
  // Avahi would announce the machine's own services and hosts from here.
  cover_folder("/etc/avahi");
  // Avahi insists that its folder in /run belongs to the user "avahi".
  const std::string group = std::to_string(getegid());
  cover_with_text("/etc/passwd", "avahi:x:" + std::to_string(geteuid()) + ":" + group + "::/:/bin/false\n");
  cover_with_text("/etc/group", "avahi:x:" + group + ":\n");
  cover_with_text("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n");

  create_file("/run/bus.conf", kBusConfig);
  create_file("/run/avahi.conf", kAvahiConfig);
  os::check(mkdir("/run/services", 0755), "make a folder");
  // A missing Avahi is started too, so that the log shows that a game has asked for it.
  create_file("/run/services/org.freedesktop.Avahi.service",
              "[D-BUS Service]\nName=org.freedesktop.Avahi\nExec='" +
                  (avahi.empty() ? "/run/missing" : avahi) +
                  "' --no-drop-root --no-chroot --no-rlimits --file=/run/avahi.conf\n");
}

std::pair<os::Fd, os::Fd> make_pipe() {
  std::array<int, 2> ends{};
  os::check(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
  return {os::Fd(ends[0]), os::Fd(ends[1])};
}

// Waits until the pipe has data or has closed, and returns whether it has data.
bool await_pipe(const os::Fd& pipe) {
  pollfd waiting{.fd = pipe.get(), .events = POLLIN};
  return poll(&waiting, 1, kDaemonStartMs) > 0 && (waiting.revents & POLLIN) != 0;
}

// Returns the client's memory map, which names its libraries.
std::string libraries_of(int client) {
  const auto process = own_peer(client);
  return process ? read_file("/proc/" + std::to_string(*process) + "/maps") : "";
}

std::string avahi_hint(const std::string& problem) {
  return "the game looks for other players through Avahi, which cannot run in the room: " + problem +
         ". Until then, type the host's name or address into the game.";
}

}  // namespace

std::string room_bus_address() {
  if (access(kBusFolder, F_OK) == 0) return std::string("unix:path=") + kBusFolder + kBusSocket;
  return std::string("unix:abstract=") + kPublicBusName;
}

SystemBus::MachineBus SystemBus::MachineBus::open(const std::string& path) {
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(path, error);
  if (error) return {};
  return {os::Fd(::open(real.parent_path().c_str(), O_PATH | O_CLOEXEC)), real.filename()};
}

SystemBus::SystemBus(os::EventLoop& loop, MachineBus machine, Hint hint)
    : machine_(std::move(machine)),
      hint_(std::move(hint)),
      log_watch_(loop, [this](uint32_t) { read_log(); }) {
  // Folders are covered, because the cover of a socket would vanish when its daemon restarts.
  std::set<std::string> covered;
  for (const char* folder : {kBusFolder, "/run/dbus"}) {
    std::error_code error;
    const std::string real = std::filesystem::canonical(folder, error);
    if (!error && covered.insert(real).second && cover_folder(real)) listen_on(loop, real + kBusSocket);
  }
  listen_on(loop, abstract_path(kPublicBusName));
  cover_folder("/run/avahi-daemon");  // has a socket for looking up names
}

void SystemBus::listen_on(os::EventLoop& loop, const std::string& path) {
  os::Fd listener = os::make_socket(AF_UNIX, SOCK_STREAM);
  os::check(listen_at(listener.get(), StreamAddress(path)) ? 0 : -1, "listen as the system bus");
  forwarders_.emplace_back(
      loop, std::move(listener),
      SocketForwarder::Handlers{.targets = [this](int client) { return admit(client); }, .failed = [] {}});
}

std::vector<StreamAddress> SystemBus::admit(int client) {
  const std::string libraries = libraries_of(client);
  const auto uses = [&](const char* library) { return libraries.find(library) != std::string::npos; };
  may_want_printers_ = uses("/libcups.");
  if (log_ || start_daemon()) return {StreamAddress(abstract_path(kDaemonBusName))};
  const std::string problem = find_daemon("dbus-daemon").empty()
                                  ? "dbus-daemon is missing. Install it"
                                  : "dbus-daemon did not start. Install it again";
  if (uses("/libmalcontent")) {
    hint_("Flatpak needs a D-Bus system bus, which cannot run in the room: " + problem + ".");
  } else if (uses("/libavahi-client") && !may_want_printers_) {
    hint_(avahi_hint(problem));
  }
  return {};
}

bool SystemBus::start_daemon() {
  const std::string program = find_daemon("dbus-daemon");
  if (program.empty()) return false;
  avahi_ = find_daemon("avahi-daemon");
  auto ready = make_pipe();
  auto log = make_pipe();
  const pid_t daemon = fork_helper([&] {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ready.second.get(), STDOUT_FILENO);
    dup2(log.second.get(), STDERR_FILENO);
    prepare_daemon_files(avahi_);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    // The game's variables, such as Steam's LD_PRELOAD, are not for the daemons.
    const std::array<const char*, 1> no_variables{};
    execle(program.c_str(), "dbus-daemon", "--config-file=/run/bus.conf", "--nofork", "--print-address",
           nullptr, no_variables.data());
  });
  ready.second.reset();
  if (!await_pipe(ready.first)) {
    kill(daemon, SIGKILL);
    return false;
  }
  log_ = std::move(log.first);
  log_watch_.set(log_.get(), POLLIN);
  if (machine_.folder) start_bridge();
  return true;
}

void SystemBus::start_bridge() const {
  auto ready = make_pipe();
  fork_helper([&] {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_descriptors_except({ready.second.get(), machine_.folder.get()});
    // Each byte of the name is escaped, as an address allows.
    std::string machine_bus = "unix:path=/proc/self/fd/" + std::to_string(machine_.folder.get()) + "/";
    for (const uint8_t byte : bytes_of(machine_.socket_name)) machine_bus += "%" + to_hex({&byte, 1});
    run_bus_bridge(std::string("unix:abstract=") + kDaemonBusName, machine_bus, std::move(ready.second));
  });
  ready.second.reset();
  await_pipe(ready.first);
}

void SystemBus::read_log() {
  std::array<char, 1 * kKiB> buffer{};
  const ssize_t size = read(log_.get(), buffer.data(), buffer.size());
  if (size <= 0) {  // the daemons have ended, and the next connection starts them again
    log_watch_.stop();
    return log_.reset();
  }
  for (const char next : std::string_view(buffer.data(), static_cast<size_t>(size))) {
    if (next != '\n') {
      if (log_line_.size() < kMaxLogLine) log_line_ += next;
      continue;
    }
    const std::string line = std::exchange(log_line_, {});
    if (line.find("'org.freedesktop.Avahi' failed") == std::string::npos || may_want_printers_) continue;
    hint_(avahi_hint(avahi_.empty() ? "avahi-daemon is missing. Install it, and start relan again"
                                    : printable(avahi_) + " did not start. Check whether AppArmor or SELinux "
                                                          "confines it"));
  }
}

}  // namespace relan::launcher
