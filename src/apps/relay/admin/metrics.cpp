// The part of AdminSite that answers /metrics.
#include <fmt/core.h>

#include "apps/relay/admin/site.h"

namespace relan::admin {
namespace {

// Builds Prometheus's text format.
class Exposition {
 public:
  void begin(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text += fmt::format("# HELP relan_{0} {1}.\n# TYPE relan_{0} {2}\n", name, help, type);
  }

  template <typename Value>
  void add(std::string_view suffix, Value value) {
    text += fmt::format("relan_{}{} {}\n", name_, suffix, value);
  }

  void single(std::string_view name, std::string_view help, uint64_t value) {
    begin(name, name.ends_with("_total") ? "counter" : "gauge", help);
    add("", value);
  }

  void histogram(std::string_view name, std::string_view help, const Histogram& times) {
    const auto seconds = [](int64_t microseconds) { return static_cast<double>(microseconds) / 1e6; };
    begin(name, "histogram", help);
    uint64_t count = 0;
    for (size_t i = 0; i < Histogram::kBounds.size(); ++i)
      add(fmt::format(R"(_bucket{{le="{}"}})", seconds(Histogram::kBounds[i])), count += times.buckets[i]);
    add(R"(_bucket{le="+Inf"})", times.count);
    add("_sum", seconds(times.sum.count()));
    add("_count", times.count);
  }

  std::string text;

 private:
  std::string_view name_;
};

}  // namespace

std::string AdminSite::metrics() const {
  const server::RelayTotals totals = server_->totals();
  const GameTotals games = totals_of(games_);
  Exposition out;
  out.begin("build_info", "gauge", "The version");
  out.add(R"({version=")" RELAN_VERSION R"("})", 1);
  out.single("draining", "1 after SIGTERM", server_->is_draining() ? 1 : 0);
  out.single("connections", "Open connections of every kind", totals.connections);
  out.single("rooms", "Rooms", totals.rooms);
  out.single("peers", "Members of rooms, those who are away included", totals.members);
  out.single("received_bytes_total", "Bytes from members of rooms, over TCP", totals.received);
  out.single("sent_bytes_total", "Bytes to members of rooms, over TCP", totals.sent);
  out.single("udp_received_bytes_total", "Bytes that the UDP port received", totals.udp.received);
  out.single("udp_sent_bytes_total", "Bytes that the UDP port sent", totals.udp.sent);
  out.single("resumes_total", "Memberships resumed on a new connection", totals.resumes);
  out.histogram("turn_seconds", "Time from a wake-up of the relay until all resulting output is sent",
                totals.turn_time);
  out.histogram("queue_delay_seconds",
                "Time that messages spent queued because they could not be sent at once", totals.queue_delay);
  out.single("games", games.titles + "games", games.games);
  out.single("players", "Players in hosted games", games.players);
  out.histogram("frame_seconds", "Time to compute one frame of one game", games.frame_time);
  out.begin("drops_total", "counter", "Connections, members and messages that were refused or dropped");
  const auto drop = [&](std::string_view part, std::string_view reason, uint64_t count) {
    out.add(fmt::format(R"({{part="{}",reason="{}"}})", part, reason), count);
  };
  totals.drops.for_each(std::bind_front(drop, "gate"));  // refused before reaching a room
  totals.room_drops.for_each(std::bind_front(drop, "room"));
  drops_.for_each(std::bind_front(drop, "admin"));
  for (const room::Drop reason : server::UdpTotals::kReasons)
    drop("udp", name(reason), totals.udp.drops[reason]);
  for (const auto& [part, reason, count] : games.drops) drop(part, reason, count);
  return std::move(out.text);
}

}  // namespace relan::admin
