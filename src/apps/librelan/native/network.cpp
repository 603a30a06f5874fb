// Implements the relay connections, sockets, settings and log of sys.h outside wasm. On Windows only
// relan.exe links this file.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "apps/librelan/call.h"
#include "apps/librelan/native/lock.h"
#include "core/link/failed_link.h"
#include "platform/link/native_network.h"
#include "platform/os/random.h"
#include "platform/os/shared_poll.h"
#include "platform/os/socket.h"

#ifdef _WIN32
#include "platform/winsock/windows/outgoing_network.h"
#else
#include "platform/winsock/posix/network.h"
#endif

namespace relan::librelan::sys {
namespace {

// The event loop, created on the first use of the network.
struct IoLoop {
  explicit IoLoop(std::unique_ptr<os::SharedPoll> made) : poller(*made), loop(std::move(made)) {}

  os::SharedPoll& poller;
  os::EventLoop loop;
  pid_t process = getpid();
  // A dialer opens links and caches the last one's address, so the dialer for the last origin is reused.
  std::string dialer_origin;
  link::Dialer dialer;
};

IoLoop* io = nullptr;

std::optional<link::TlsContext>& tls_context() {
  static auto* const context = new std::optional<link::TlsContext>;
  return *context;
}

void* run_io(void* /*argument*/) {
  std::unique_lock held(library_mutex());
  while (true) {
    Time deadline = kNever;
    try {
      if (!scheduler().simulating()) {
        runtime().refresh();
        runtime().settle();
        deadline = runtime().next_deadline();
      }
    } catch (const std::exception&) {
      deadline = now() + std::chrono::milliseconds(100);  // memory or descriptors may free up
    }
    io->poller.sleep(deadline, held);
  }
}

// Returns whether the library lock came free within 200 ms. It cannot if a signal handler called exit()
// while this thread held the lock.
bool can_take_lock() {
  for (int tries = 0; tries < 200; ++tries) {
    if (const std::unique_lock held(library_mutex(), std::try_to_lock); held) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

// Skipped in a forked child, which shares the parent's sockets and must not leave the parent's rooms.
void leave_at_exit() {
  if (io == nullptr || getpid() != io->process || !can_take_lock()) return;
  call([] {
    if (!scheduler().simulating()) runtime().shut_down();
  });
}

#ifdef _WIN32
constexpr auto kPollMode = os::SharedPoll::kUseSleepResults;

bool start_io_thread() { return start_detached(run_io, nullptr, 0); }
#else
constexpr auto kPollMode = os::SharedPoll::kPollOnWait;

// Blocks all signals in the I/O thread, so that the application's handlers never run there.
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

IoLoop& started_io() {
  if (io != nullptr) return *io;
  auto made = std::make_unique<IoLoop>(std::make_unique<os::SharedPoll>(kPollMode));
  if (!start_io_thread()) throw std::runtime_error("no thread");
  io = made.release();
  require(std::atexit(leave_at_exit) == 0);
  return *io;
}

void load_tls_context(const std::optional<std::string>& ca_file) {
  tls_context() = link::TlsContext::for_client(ca_file);
  // OpenSSL has just registered its own atexit handler. Register again, so that leaving the rooms runs first.
  static const bool registered = std::atexit(leave_at_exit) == 0;
  require(registered);
}

class WakerFd final : public ReadinessFd {
 public:
  [[nodiscard]] int fd() const override { return waker_.fd(); }

  void set_readable(bool readable) override {
    if (std::exchange(readable_, readable) == readable) return;
    readable ? waker_.wake() : waker_.reset();
  }

 private:
  os::Waker waker_;
  bool readable_ = false;
};

}  // namespace

void log(const std::string& line) { static_cast<void>(std::fputs((line + "\n").c_str(), stderr)); }

winsock::SwitchValue read_setting(std::string_view prefix, std::string_view key) {
  winsock::SwitchValue setting{std::string(prefix).append(key)};
  setting.value =
      text_or(std::getenv(setting.label.c_str()));  // NOLINT(concurrency-mt-unsafe): no setenv() here
  return setting;
}

void poll() {
  if (io != nullptr) io->loop.wait({});
}

void refresh_by(Time deadline) {
  if (io != nullptr) io->poller.wake_by(deadline);
}

std::unique_ptr<ReadinessFd> make_readiness_fd() { return std::make_unique<WakerFd>(); }

std::unique_ptr<link::Link> dial(const link::Url& url) {
  try {
    IoLoop& running = started_io();
    if (url.secure && !tls_context()) load_tls_context(std::nullopt);
    if (const std::string origin = (url.secure ? "wss:" : "ws:") + url.authority();
        origin != running.dialer_origin) {
      running.dialer =
          link::native_dialer(running.loop, {kMaxLinkMessage + 1, tls_context(), link::proxy_for(url)});
      running.dialer_origin = origin;
    }
    return running.dialer(url);
  } catch (const std::runtime_error& error) {
    return std::make_unique<link::FailedLink>(link::Failure{link::Failure::Kind::kUnreachable, error.what()});
  }
}

void fill_random(MutableBytes bytes) { os::fill_random(bytes); }

std::unique_ptr<link::UdpSocket> open_udp() {
  try {
    return link::open_native_udp(started_io().loop);
  } catch (const std::runtime_error&) {
    return nullptr;  // dial() reports the same error
  }
}

std::string set_ca_file(const char* ca_file) {
  try {
    if (ca_file != nullptr) load_tls_context(ca_file);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  if (ca_file == nullptr) tls_context().reset();
  if (io != nullptr) io->dialer_origin.clear();
  return {};
}

std::unique_ptr<winsock::SocketBackend> real_network(winsock::Drops& drops) {
#ifdef _WIN32
  return std::make_unique<os_winsock::OutgoingNetwork>(started_io().loop, drops);
#else
  return std::make_unique<os_winsock::PosixNetwork>(started_io().loop, drops);
#endif
}

std::vector<Ipv4> resolve(const std::string& name) {
  std::vector<Ipv4> found;
  for (const os::SocketAddress& address : os::resolve(name, 0).addresses) {
    const auto ipv4 = address.ipv4();
    if (ipv4 && std::ranges::count(found, *ipv4) == 0) found.push_back(*ipv4);
  }
  return found;
}

std::optional<std::string> resolve_address(Ipv4 address) {
  const os::SocketAddress asked(Endpoint{address});
  std::array<char, 256> name{};
  if (getnameinfo(asked.get(), asked.size(), name.data(), 256, nullptr, 0, NI_NAMEREQD) != 0)
    return std::nullopt;
  return name.data();
}

}  // namespace relan::librelan::sys
