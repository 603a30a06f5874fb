#include "apps/librelan/runtime.h"

#include <relan/net.h>

namespace relan::librelan {

Runtime& runtime() {
  static auto* const instance = new Runtime;
  return *instance;
}

size_t Runtime::count(Object::Kind kind) const {
  return static_cast<size_t>(
      std::ranges::count_if(actives_, [&](const auto& one) { return one->kind == kind; }));
}

Time Runtime::link_time() { return simulation_ ? scheduler_.now() : platform::now(); }

void Runtime::refresh() {
  refreshed_ = true;
  if (simulation_) {
    simulation_->run();
  } else {
    platform::poll();
  }
  const Time now = link_time();
  for (const auto& active : actives_) active->run(now);
}

bool Runtime::settle() {
  if (!std::exchange(refreshed_, false)) {
    while (scheduler_.try_attempts()) {
    }
    return false;
  }
  const Time now = link_time();
  do {
    for (const auto& active : actives_) {
      active->run(now);
      active->flush(now);
    }
  } while (scheduler_.try_attempts());
  std::erase_if(actives_, [](const auto& active) { return active->is_over(); });
  if (simulation_) {
    simulation_->run();
  } else {
    platform::refresh_by(next_deadline());
  }
  return true;
}

Time Runtime::next_deadline() const {
  Time next = simulation_ ? simulation_->next_deadline() : kNever;
  for (const auto& active : actives_) next = std::min(next, active->next_deadline());
  return next;
}

void Runtime::say_goodbye() {
  constexpr uint32_t kPatienceMs = 2000;
  refresh();
  for (const auto& active : actives_) active->handle_exit();
  scheduler_.wait([this] { return std::ranges::all_of(actives_, &Pollable::is_over); },
                  scheduler_.after(kPatienceMs));
  settle();
  for (const auto& active : actives_) active->give_up();
  actives_.clear();
}

void Runtime::set_simulation(std::unique_ptr<Simulation> simulation) {
  refresh();
  for (uint8_t kind = 0; kind <= static_cast<uint8_t>(Object::Kind::kMachine); ++kind) {
    for (const uint32_t id : handles_.all_of(static_cast<Object::Kind>(kind))) handles_.close(id);
  }
  settle();
  actives_.clear();
  scheduler_.set_simulating(simulation != nullptr);
  simulation_ = std::move(simulation);
}

link::Dialer Runtime::dialer() {
  return [](const link::Url& url) {
    Simulation* simulation = runtime().simulation();
    return simulation != nullptr ? simulation->dial(url) : platform::dial(url);
  };
}

Runtime::Answer Runtime::seek_permission(const link::Url& url) {
  const std::string host = link::Permission::host_of(url);
  if (const Answer known = permission.check(host); known != Answer::kUnasked) return known;
  permission.record(host, Answer::kAsking);
  const int given = [&, asked = consent] {
    const Unlocked unlocked;
    return asked.ask(asked.user, host.c_str());
  }();
  if (given != RELAN_ASKING)
    permission.record(host, given == RELAN_ALLOW ? Answer::kAllowed : Answer::kRefused);
  return permission.check(host);
}

void Runtime::notify(const std::string& text) const {
  const std::string line = "relan: " + text;
  if (log.write == nullptr) return platform::log(line);
  log.write(log.user, line.c_str());
}

}  // namespace relan::librelan
