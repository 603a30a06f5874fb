#include "apps/reach/portmap/port_mapper.h"

#include <atomic>

#include "apps/reach/portmap/router.h"
#include "apps/reach/portmap/system.h"
#include "platform/os/sync.h"
#include "platform/os/waker.h"

namespace relan::portmap {
namespace {

constexpr Duration kMaxStopTime = std::chrono::milliseconds(950);
// UPnP takes four slow requests, and its mappings may be permanent.
constexpr Duration kMaxUpnpStopTime = std::chrono::seconds(4);
constexpr Duration kMinRecheckInterval = std::chrono::seconds(1);

}  // namespace

std::string_view name(Method method) {
  if (method == Method::kPcp) return "PCP";
  return method == Method::kNatPmp ? "NAT-PMP" : "UPnP";
}

// run() is the thread's body. The other public functions are for other threads.
class PortMapper::Worker : NonCopyable {
 public:
  Worker(uint16_t tcp_port, uint16_t udp_port, std::function<void()> on_change)
      : on_change_(std::move(on_change)) {
    if (tcp_port != 0) ports_.push_back({Protocol::kTcp, tcp_port});
    if (udp_port != 0) ports_.push_back({Protocol::kUdp, udp_port});
    watch_.set(waker_.fd(), POLLIN);
  }

  void run() {
    Schedule schedule;
    while (!is_stopping_) {
      const Time start = os::clock_now();
      wants_recheck_ = false;
      const Outcome outcome = attempt();
      publish(outcome.status);
      rest(os::clock_now() + schedule.delay_after(outcome), start + kMinRecheckInterval);
    }
    if (router_) router_->remove();
    const std::lock_guard lock(mutex_);
    has_finished_ = true;
    finished_.notify_one();
  }

  Status status() {
    const std::lock_guard lock(mutex_);
    return status_;
  }

  void recheck() {
    wants_recheck_ = true;
    waker_.wake();
  }

  // Returns whether run() finished in time. In either case, on_change is not called again.
  bool stop() {
    const Time deadline =
        os::clock_now() + (status().method == Method::kUpnp ? kMaxUpnpStopTime : kMaxStopTime);
    is_stopping_ = true;
    waker_.wake();
    {
      const std::lock_guard lock(callback_mutex_);
      on_change_ = nullptr;
    }
    std::unique_lock lock(mutex_);
    while (!has_finished_ && os::clock_now() < deadline) finished_.wait_for(lock, deadline - os::clock_now());
    return has_finished_;
  }

 private:
  Outcome attempt() {
    const auto route = ports_.empty() ? std::nullopt : find_route();
    // Without a route the Router is kept, so that its mappings are still ours when the same network returns.
    if (!route) return {{State::kNoRouter}};
    try {
      // The mappings of an earlier route are left to expire: routers remove them only for the old address.
      if (!router_ || router_->route() != *route) {
        router_.emplace(loop_, *route, ports_, [this] { return is_stopping_.load(); });
      }
    } catch (const std::system_error&) {
      return {};  // the next attempt opens the socket again
    }
    return router_->map();
  }

  void rest(Time until, Time earliest_recheck) {
    while (!is_stopping_) {
      const bool is_wanted = wants_recheck_ || (router_ && router_->has_late_answer());
      const Time deadline = is_wanted ? std::min(until, earliest_recheck) : until;
      if (os::clock_now() >= deadline) return;
      loop_.wait(deadline);
    }
  }

  void publish(const Status& status) {
    {
      const std::lock_guard lock(mutex_);
      if (is_stopping_ || std::exchange(status_, status) == status) return;
    }
    const std::lock_guard lock(callback_mutex_);
    if (on_change_) on_change_();
  }

  std::vector<Port> ports_;
  os::Waker waker_;
  os::EventLoop loop_;
  os::Watch watch_{loop_, [this](uint32_t) { waker_.reset(); }};
  std::optional<Router> router_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> wants_recheck_ = false;

  os::Mutex callback_mutex_;  // separate from mutex_, so that on_change_ may call status()
  std::function<void()> on_change_;

  os::Mutex mutex_;  // guards the members below
  os::Condition finished_;
  Status status_;
  bool has_finished_ = false;
};

PortMapper::PortMapper(uint16_t tcp_port, uint16_t udp_port, std::function<void()> on_change)
    : worker_(std::make_shared<Worker>(tcp_port, udp_port, std::move(on_change))),
      thread_(start_thread([worker = worker_] { worker->run(); })) {
  before_console_closes([weak = std::weak_ptr(worker_)] {
    if (const auto worker = weak.lock()) worker->stop();
  });
}

PortMapper::~PortMapper() {
  if (worker_->stop()) {
    thread_.join();
  } else {
    thread_.detach();  // the thread still removes the mappings, if the process lasts long enough
  }
}

Status PortMapper::status() const { return worker_->status(); }

void PortMapper::recheck() { worker_->recheck(); }

}  // namespace relan::portmap
