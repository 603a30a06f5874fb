#include "apps/librelan/runtime.h"

#include "apps/messages/invites.h"
#include "core/link/failed_link.h"

namespace relan::librelan {

Runtime& runtime() {
  static auto* const instance = new Runtime;
  return *instance;
}

Time Runtime::link_time() { return simulation_ ? scheduler.now() : sys::now(); }

void Runtime::refresh() {
  refreshed_ = true;
  if (simulation_) {
    simulation_->run();
  } else {
    sys::poll();
  }
  const Time now = link_time();
  for (const auto& pollable : pollables_) pollable->run(now);
}

bool Runtime::settle() {
  if (!std::exchange(refreshed_, false)) {
    while (scheduler.try_attempts()) {
    }
    return false;
  }
  const Time now = link_time();
  do {
    for (const auto& pollable : pollables_) {
      pollable->run(now);
      pollable->flush(now);
    }
  } while (scheduler.try_attempts());
  std::erase_if(pollables_, [](const auto& pollable) { return pollable->is_over(); });
  if (simulation_) {
    simulation_->run();
  } else {
    sys::refresh_by(next_deadline());
  }
  return true;
}

Time Runtime::next_deadline() const {
  Time next = simulation_ ? simulation_->next_deadline() : kNever;
  for (const auto& pollable : pollables_) next = std::min(next, pollable->next_deadline());
  return next;
}

void Runtime::shut_down() {
  constexpr uint32_t kShutdownTimeoutMs = 2000;
  refresh();
  for (const auto& pollable : pollables_) pollable->handle_exit();
  scheduler.wait([this] { return std::ranges::all_of(pollables_, &Pollable::is_over); },
                 scheduler.after(kShutdownTimeoutMs));
  settle();
  for (const auto& pollable : pollables_) pollable->abort();
  pollables_.clear();
}

void Runtime::set_simulation(std::unique_ptr<Simulation> simulation) {
  refresh();
  for (uint8_t kind = 0; kind <= static_cast<uint8_t>(HandleKind::kHost); ++kind) {
    for (const uint32_t id : handles.all_of(static_cast<HandleKind>(kind))) handles.close(id);
  }
  settle();
  pollables_.clear();
  scheduler.set_simulating(simulation != nullptr);
  simulation_ = std::move(simulation);
}

link::Dialer Runtime::dialer() {
  return [](const link::Url& url) {
    Simulation* simulation = runtime().simulation();
    return simulation != nullptr ? simulation->dial(url) : sys::dial(url);
  };
}

link::Network Runtime::network() {
  Simulation* simulation = runtime().simulation();
  if (simulation != nullptr)
    return {dialer(), [simulation](MutableBytes bytes) { simulation->fill_random(bytes); }};
  // Permission was sought only for the first address of a hosted invite.
  const auto dial = [](const link::Url& url) -> std::unique_ptr<link::Link> {
    if (runtime().permission_for(url) == Answer::kAllowed) return sys::dial(url);
    return std::make_unique<link::FailedLink>(link::Failure{link::Failure::Kind::kNotAllowed});
  };
  return {dial, sys::fill_random, sys::open_udp, !runtime().no_direct && !runtime().player_chose_no_direct_,
          runtime().tunnel};
}

void Runtime::read_no_direct(const char* prefix) {
  if constexpr (!link::kHasUdp) return;
  for (const char* each : {"RELAN_", prefix}) {
    if (each != nullptr && messages::is_no_direct(sys::read_setting(each, "NO_DIRECT").value))
      player_chose_no_direct_ = true;
  }
}

Runtime::Answer Runtime::seek_permission(const link::Url& url) {
  const std::string host = link::Permission::host_of(url);
  if (const Answer known = permission.check(host); known != Answer::kUnasked) return known;
  permission.record(host, Answer::kAsking);
  const int verdict = [&, callback = consent] {
    const LibraryUnlock unlocked;
    return callback.function(callback.user, host.c_str());
  }();
  if (verdict != RELAN_ASKING)
    permission.record(host, verdict == RELAN_ALLOW ? Answer::kAllowed : Answer::kRefused);
  return permission.check(host);
}

void Runtime::notify(const std::string& text) const {
  const std::string line = "relan: " + text;
  if (log.function == nullptr) return sys::log(line);
  log.function(log.user, line.c_str());
}

}  // namespace relan::librelan
