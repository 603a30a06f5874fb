#include "apps/relay/admin/metrics.h"

#include <fmt/core.h>

namespace relan::admin {
namespace {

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

  template <typename Reason>
  void drops(std::string_view part, const Counters<Reason>& counters) {
    counters.for_each([&](std::string_view reason, uint64_t count) {
      add(fmt::format(R"({{part="{}",reason="{}"}})", part, reason), count);
    });
  }

  std::string text;

 private:
  std::string_view name_;
};

}  // namespace

std::string metrics(server::Server& server, server::BaboHost* babo) {
  const server::Totals totals = server.totals();
  Exposition out;
  out.begin("build_info", "gauge", "The version");
  out.add(R"({version=")" RELAN_VERSION R"("})", 1);
  out.single("draining", "1 after SIGTERM", server.is_draining() ? 1 : 0);
  out.single("connections", "Open connections of every kind", totals.connections);
  out.single("rooms", "Rooms", totals.rooms);
  out.single("peers", "Members of rooms, those who are away included", totals.members);
  out.single("received_bytes_total", "Bytes from members of rooms", totals.received);
  out.single("sent_bytes_total", "Bytes to members of rooms", totals.sent);
  out.single("resumes_total", "Seats taken back on a new connection", totals.resumes);
  out.histogram("turn_seconds", "From a wake-up of the relay until it has sent all that came of it",
                totals.turn_time);
  out.histogram("queue_delay_seconds", "The wait of messages that could not be sent at once",
                totals.queue_delay);
  out.single("games", "Babo Violent games", babo != nullptr ? babo->games.size() : 0);
  out.single("players", "Their players", babo != nullptr ? babo->player_count() : 0);
  out.histogram("frame_seconds", "The work of one game's frame",
                babo != nullptr ? babo->frame_time : Histogram());
  out.begin("drops_total", "counter", "Connections, members and messages that were refused or let go");
  out.drops("gate", totals.drops);
  out.drops("room", totals.room_drops);
  out.drops("babo", babo != nullptr ? babo->drops() : babo::Drops());
  return std::move(out.text);
}

}  // namespace relan::admin
