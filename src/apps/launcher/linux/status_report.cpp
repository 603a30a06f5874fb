#include "apps/launcher/linux/status_report.h"

#include <unistd.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "apps/launcher/common/messages.h"

namespace relan::launcher {
namespace {

namespace json = boost::json;

json::value microseconds(std::optional<Duration> time) {
  return time ? json::value(time->count()) : json::value();
}

void add(json::object& object, const diagnostics::RoundTrips& trips,
         const diagnostics::Monitor::Meter& meter) {
  object["round_trip_us"] = microseconds(trips.median());
  object["jitter_us"] = microseconds(trips.jitter());
  object["probes"] = trips.count();
  object["probes_lost"] = trips.lost();
  for (size_t way = 0; way < meter.total.size(); ++way) {
    json::object& traffic = object[way == 0 ? "in" : "out"].emplace_object();
    traffic["packets"] = meter.total[way].packets;
    traffic["bytes"] = meter.total[way].bytes;
    traffic["packets_per_second"] = meter.per_second[way].packets;
    traffic["bytes_per_second"] = meter.per_second[way].bytes;
  }
}

}  // namespace

std::string status_report(const link::Url& url, lan::LanNode& node, const diagnostics::Monitor& monitor,
                          std::string_view drops) {
  const lan::LanStack& stack = node.stack();
  json::object room;
  room["pid"] = getpid();
  room["name"] = stack.directory().name();
  room["address"] = stack.online() ? json::value(to_string(stack.address())) : json::value();

  json::object relay;
  relay["address"] = printable(url.authority());
  relay["kind"] = node.transport().extended() ? "relan" : "stock";
  relay["up"] = stack.online() && !node.failure();
  add(relay, monitor.relay(), monitor.meter());
  room["relay"] = std::move(relay);

  json::array members;
  const diagnostics::Monitor::Member unmeasured;
  for (const auto& [index, entry] : stack.directory().entries()) {
    const auto found = monitor.members().find(lan::address_of(index));
    const auto& measured = found == monitor.members().end() ? unmeasured : found->second;
    json::object member;
    member["name"] = entry.name.empty() ? json::value() : json::value(entry.name);
    member["address"] = to_string(lan::address_of(index));
    member["away"] = entry.away;
    add(member, measured.round_trips, measured.meter);
    members.emplace_back(std::move(member));
  }
  room["members"] = std::move(members);

  json::object counts;
  for (drops = trim(drops); !drops.empty();) {
    std::string_view count = take_until(drops, ' ');
    const std::string_view name = take_until(count, '=');
    counts[name] = parse_decimal(count, UINT64_MAX).value_or(0);
  }
  room["drops"] = std::move(counts);
  json::array& hints = room["hints"].emplace_array();
  for (const diagnostics::Hint& hint : monitor.hints()) hints.emplace_back(describe(hint));
  return json::serialize(room);
}

}  // namespace relan::launcher
