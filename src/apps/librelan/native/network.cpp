// The platform's links, sockets, switches and log, natively. On Windows only the broker uses it, and only for
// rooms.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "apps/librelan/call.h"
#include "apps/librelan/native/lock.h"
#include "core/link/failed_link.h"
#include "platform/link/native_link.h"
#include "platform/os/shared_poll.h"
#include "platform/os/socket.h"

#ifndef _WIN32
#include "platform/winsock/network.h"
#endif

namespace relan::librelan::platform {
namespace {

// The event loop, which exists from when the program first uses the network.
struct Io {
  explicit Io(std::unique_ptr<os::SharedPoll> made) : poller(*made), loop(std::move(made)) {}

  os::SharedPoll& poller;
  os::EventLoop loop;
  pid_t process = getpid();
  // A dialer remembers where its last link led, so the last one is kept.
  std::string dialer_place;
  link::Dialer dialer;
};

Io* io = nullptr;

std::optional<link::TlsContext>& trusted() {
  static auto* const context = new std::optional<link::TlsContext>;
  return *context;
}

void* run_io(void* /*argument*/) {
  std::unique_lock held(library_mutex());
  while (true) {
    Time deadline = kNever;
    try {
      if (!runtime().scheduler().simulating()) {
        runtime().refresh();
        runtime().settle();
        deadline = runtime().next_deadline();
      }
    } catch (const std::exception&) {
      deadline = now() + std::chrono::milliseconds(100);  // memory or descriptors may be back by then
    }
    io->poller.sleep(deadline, held);
  }
}

// Not if exit() was called by the handler of a signal that came while this thread had it.
bool lock_comes_free() {
  for (int tries = 0; tries < 200; ++tries) {
    if (const std::unique_lock held(library_mutex(), std::try_to_lock); held) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

// A forked child has our sockets too, and must not give our seats up.
void leave_at_exit() {
  if (getpid() != io->process || !lock_comes_free()) return;
  call([] {
    if (!runtime().scheduler().simulating()) runtime().say_goodbye();
    return RELAN_OK;
  });
}

#ifdef _WIN32
constexpr auto kManner = os::SharedPoll::kTrustsTheSleeper;

bool start_io_thread() { return start_detached(run_io, nullptr, 0); }
#else
constexpr auto kManner = os::SharedPoll::kAsksEachTime;

// The game's signal handlers must not run on a thread that it does not know.
bool start_io_thread() {
  sigset_t all{};
  sigset_t before{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const bool started = start_detached(run_io, nullptr, 0);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}
#endif

Io& started_io() {
  if (io != nullptr) return *io;
  auto made = std::make_unique<Io>(std::make_unique<os::SharedPoll>(kManner));
  if (!start_io_thread()) throw std::runtime_error("no thread");
  io = made.release();
  require(std::atexit(leave_at_exit) == 0);
  return *io;
}

void load_trust(const std::optional<std::string>& ca_file) {
  trusted() = link::TlsContext::for_client(ca_file);
  // OpenSSL has now asked to be cleaned up at exit, and our goodbye has to come before that.
  static const bool registered = std::atexit([] {
                                   if (io != nullptr) leave_at_exit();
                                 }) == 0;
  require(registered);
}

class BellSignal final : public Signal {
 public:
  [[nodiscard]] int fd() const override { return bell_.fd(); }

  void set_readable(bool readable) override {
    if (std::exchange(readable_, readable) == readable) return;
    readable ? bell_.ring() : bell_.silence();
  }

 private:
  os::Waker bell_;
  bool readable_ = false;
};

}  // namespace

void log(const std::string& line) { static_cast<void>(std::fputs((line + "\n").c_str(), stderr)); }

winsock::Setting read_setting(std::string_view prefix, std::string_view key) {
  winsock::Setting setting{std::string(prefix).append(key)};
  setting.value =
      text_or(std::getenv(setting.label.c_str()));  // NOLINT(concurrency-mt-unsafe): we never set one
  return setting;
}

void poll() {
  if (io != nullptr) io->loop.wait({});
}

void refresh_by(Time deadline) {
  if (io != nullptr) io->poller.wake_by(deadline);
}

std::unique_ptr<Signal> make_signal() { return std::make_unique<BellSignal>(); }

std::unique_ptr<link::Link> dial(const link::Url& url) {
  try {
    Io& running = started_io();
    if (url.secure && !trusted()) load_trust(std::nullopt);
    if (const std::string place = (url.secure ? "wss:" : "ws:") + url.authority();
        place != running.dialer_place) {
      running.dialer =
          link::native_dialer(running.loop, {kMaxLinkMessage + 1, trusted(), link::proxy_for(url)});
      running.dialer_place = place;
    }
    return running.dialer(url);
  } catch (const std::runtime_error& error) {
    return std::make_unique<link::FailedLink>(link::Failure{link::Failure::Kind::kUnreachable, error.what()});
  }
}

std::string trust(const char* ca_file) {
  try {
    if (ca_file != nullptr) load_trust(ca_file);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  if (ca_file == nullptr) trusted().reset();
  if (io != nullptr) io->dialer_place.clear();
  return {};
}

std::unique_ptr<winsock::Network> own_network([[maybe_unused]] winsock::Drops& drops) {
#ifdef _WIN32
  return nullptr;
#else
  return std::make_unique<posix_winsock::PosixNetwork>(started_io().loop, drops);
#endif
}

winsock::Result<std::vector<Ipv4>> resolve(const std::string& name) {
  std::vector<Ipv4> found;
  for (const os::SocketAddress& address : os::resolve(name, 0).addresses) {
    const auto ipv4 = address.ipv4();
    if (ipv4 && std::ranges::count(found, *ipv4) == 0) found.push_back(*ipv4);
  }
  if (found.empty()) return winsock::Error{RELAN_WSAHOST_NOT_FOUND};
  return found;
}

std::optional<std::string> resolve_address(Ipv4 address) {
  const os::SocketAddress asked(Endpoint{address});
  std::array<char, 256> name{};
  if (getnameinfo(asked.get(), asked.size(), name.data(), 256, nullptr, 0, NI_NAMEREQD) != 0)
    return std::nullopt;
  return name.data();
}

}  // namespace relan::librelan::platform
