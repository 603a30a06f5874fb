// Implements <relan/sim.h>: an in-process relay and network, on a simulated clock.
#include <relan/sim.h>

#include "apps/librelan/call.h"
#include "core/room/room_secret.h"
#include "core/sim/network.h"

namespace relan::librelan {
namespace {

using std::chrono::milliseconds;

class SimulatedInternet final : public Simulation {
 public:
  static constexpr size_t kMaxLines = 1024;

  struct Line {  // a simulated internet connection, shared by all links to one host name
    sim::Path path;
    bool own_settings = false;  // set by name, so changes to the defaults do not apply
    Duration cut_every{};       // mean time between random disconnections; zero for none
    Time next_cut = kNever;
    Time back_at = kNever;  // when the current outage ends
  };

  SimulatedInternet(const sim::Options& options, const Time& clock)
      : now_(clock), random_(~options.seed), key_random_(options.seed ^ 1), network_(options, clock) {}

  std::unique_ptr<link::Link> dial(const link::Url& url) override {
    return network_.dial(line(link::Permission::host_of(url)).path, url);
  }

  void fill_random(MutableBytes bytes) override { key_random_.fill(bytes); }

  void run() override {
    for (auto& [name, entry] : lines_) {
      if (now_ >= entry.next_cut) {
        entry.path.cut();
        schedule_cut(entry);
      }
      if (now_ >= entry.back_at) {
        entry.back_at = kNever;
        entry.path.restore(true);
      }
    }
    network_.run();
  }

  [[nodiscard]] Time next_deadline() const override {
    Time next = network_.next_deadline();
    for (const auto& [name, entry] : lines_) next = std::min({next, entry.next_cut, entry.back_at});
    return next;
  }

  void set_line(const char* name, const relan_sim_line& settings) {
    if (name != nullptr) {
      Line& named = line(to_lower(name));
      named.own_settings = true;
      return apply(settings, named);
    }
    defaults_ = settings;
    for (auto& [other, entry] : lines_) {
      if (!entry.own_settings) apply(settings, entry);
    }
  }

  void cut(std::string_view name, Duration outage) {
    Line& named = line(to_lower(name));
    if (outage == Duration()) return named.path.cut();
    named.path.go_down();
    named.back_at = now_ + outage;
  }

  void restart_relay() { network_.restart_relay(); }

 private:
  // Returns the simulated line for a host name. Names beyond kMaxLines share one line.
  Line& line(std::string name) {
    if (lines_.size() >= kMaxLines && !lines_.contains(name)) name.clear();
    const auto [place, is_new] = lines_.try_emplace(std::move(name));
    if (is_new) apply(defaults_, place->second);
    return place->second;
  }

  void apply(const relan_sim_line& settings, Line& entry) {
    entry.path.reshape({.delay = milliseconds(settings.delay_ms),
                        .jitter = milliseconds(settings.jitter_ms),
                        .bytes_per_second = settings.bytes_per_second,
                        .loss_per_mille = settings.loss_per_mille});
    entry.cut_every = milliseconds(settings.cut_every_ms);
    schedule_cut(entry);
  }

  void schedule_cut(Line& entry) {
    const auto longest = static_cast<uint64_t>(2 * entry.cut_every.count());
    entry.next_cut = longest == 0 ? kNever : now_ + Duration(1 + random_.next() % longest);
  }

  const Time& now_;
  sim::Random random_;
  sim::Random key_random_;
  relan_sim_line defaults_{.delay_ms = 5, .jitter_ms = 2};
  std::map<std::string, Line> lines_;
  sim::SimNetwork network_;
};

int fail_busy() {
  return fail(RELAN_AGAIN, "a thread or a timer still runs. Wait for each thread, and close each timer.");
}

template <typename Body>
int simulation_call(Body body) {
  return call([&]() -> int {
    if (runtime().simulation() == nullptr)
      return fail(RELAN_INVALID, "no simulation runs. Call relan_sim_begin() first.");
    runtime().refresh();
    // NOLINTNEXTLINE(*-static-cast-downcast): the only subclass
    return invoke_body<int>(body, static_cast<SimulatedInternet&>(*runtime().simulation()));
  });
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

int relan_sim_begin(const relan_sim_options* options) {
  return call([&]() -> int {
    const auto validated = read_sized(options);
    if (!validated) return RELAN_INVALID;
    if (validated->max_peers > UINT8_MAX) return fail(RELAN_INVALID, "`max_peers` must be at most 255.");
    if (!scheduler().is_idle()) return fail_busy();
    relan::sim::Options chosen{.seed = validated->seed, .stock_relay = validated->stock_relay != 0};
    chosen.limits.max_peers = validated->max_peers == 0 ? 32 : validated->max_peers;
    runtime().set_simulation(std::make_unique<SimulatedInternet>(chosen, scheduler().clock()));
    return RELAN_OK;
  });
}

int relan_sim_end() {
  return simulation_call([](SimulatedInternet& /*internet*/) -> int {
    if (!scheduler().is_idle()) return fail_busy();
    runtime().set_simulation(nullptr);
    return RELAN_OK;
  });
}

int relan_sim_set_line(const char* name, const relan_sim_line* line) {
  return simulation_call([&](SimulatedInternet& internet) -> int {
    const auto validated = read_sized(line);
    if (!validated) return RELAN_INVALID;
    if (validated->loss_per_mille > 1000)
      return fail(RELAN_INVALID, "`loss_per_mille` must be at most 1,000.");
    internet.set_line(name, *validated);
    return RELAN_OK;
  });
}

int relan_sim_cut(const char* name, uint32_t outage_ms) {
  return simulation_call([&](SimulatedInternet& internet) -> int {
    if (name == nullptr) return fail_null("name");
    internet.cut(name, milliseconds(outage_ms));
    return RELAN_OK;
  });
}

int relan_sim_restart_relay() {
  return simulation_call([](SimulatedInternet& internet) { internet.restart_relay(); });
}
