#include "apps/launcher/common/status_report.h"

#include <unistd.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cmath>

#include "apps/launcher/common/messages.h"
#include "apps/launcher/common/status_query.h"
#include "core/lan/names.h"
#include "core/lan/profile.h"
#include "platform/os/socket.h"

namespace relan::launcher {
namespace {

namespace json = boost::json;

json::value microseconds(std::optional<Duration> time) {
  return time ? json::value(time->count()) : json::value();
}

json::value address_text(std::optional<IpEndpoint> address) {
  return address ? json::value(os::SocketAddress(*address).to_string()) : json::value();
}

void add_path(json::object& member, const paths::PathStatus& path) {
  const bool is_direct = path.route.kind == paths::PathKind::kDirect;
  member["path"] = name(path.route.kind);
  member["path_address"] = address_text(is_direct ? std::optional(path.route.address) : std::nullopt);
  member["path_loss"] = path.loss ? json::value(std::round(*path.loss * 10'000) / 10'000) : json::value();
  member["repairing"] = path.repairing;
}

void add_measurements(json::object& object, const diagnostics::RoundTrips& trips,
                      const diagnostics::Monitor::Meter& meter) {
  object["round_trip_us"] = microseconds(trips.median());
  object["jitter_us"] = microseconds(trips.jitter());
  object["probes"] = trips.count();
  object["probes_lost"] = trips.lost();
  for (size_t direction = 0; direction < meter.total.size(); ++direction) {
    json::object& traffic = object[direction == 0 ? "in" : "out"].emplace_object();
    traffic["packets"] = meter.total[direction].packets;
    traffic["bytes"] = meter.total[direction].bytes;
    traffic["packets_per_second"] = meter.per_second[direction].packets;
    traffic["bytes_per_second"] = meter.per_second[direction].bytes;
  }
}

json::array programs_in(std::string_view profile) {
  json::array programs;
  for (const std::string& name : lan::parse_profile(profile).running) programs.emplace_back(name);
  return programs;
}

// In a full room, the programs of the last members may not fit in a report.
std::string serialize_within_limit(json::object& room) {
  std::string text = json::serialize(room);
  if (text.size() <= kMaxStatusReport) return text;
  json::array& members = room.at("members").as_array();
  size_t size = text.size();
  for (auto member = members.rbegin(); member != members.rend() && size > kMaxStatusReport; ++member) {
    json::array& programs = member->as_object().at("running").as_array();
    size -= json::serialize(programs).size() - std::string_view("[]").size();
    programs.clear();
  }
  return json::serialize(room);
}

}  // namespace

std::string status_report(const StatusSources& sources, Time now) {
  lan::LanNode& node = sources.node;
  const diagnostics::Monitor& monitor = sources.monitor;
  const lan::LanStack& stack = node.stack();
  json::object room;
  room["pid"] = sources.pid.value_or(getpid());
  const lan::ShownNames names(stack.directory());
  const bool has_left = node.has_ended() && !node.failure();
  room["name"] = names.own;
  room["host_name"] = stack.directory().name();
  room["running"] = has_left ? json::array() : programs_in(stack.directory().profile());
  room["left"] = has_left;
  room["invite"] = sources.invite;
  room["address"] = stack.online() ? json::value(to_string(stack.address())) : json::value();
  const paths::NatStatus nat = node.transport().nat();
  room["encrypted"] = node.transport().is_keyed();
  room["no_direct"] = sources.no_direct;
  room["nat"] = name(nat.kind);
  room["public_address"] = address_text(nat.public_address);

  json::object& relay = room["relay"].emplace_object();
  relay["address"] = printable(sources.url.authority());
  relay["kind"] = node.transport().extended() ? "relan" : "stock";
  // A host that has left the room goes on running its relay for the others.
  relay["up"] = has_left ? sources.runs_relay : stack.online() && !node.failure();
  add_measurements(relay, monitor.relay(), monitor.meter());

  json::array& members = room["members"].emplace_array();
  const diagnostics::Monitor::Member unmeasured;
  for (const auto& [index, entry] : stack.directory().entries()) {
    const auto found = monitor.members().find(lan::address_of(index));
    const auto& measured = found == monitor.members().end() ? unmeasured : found->second;
    json::object& member = members.emplace_back(json::object()).as_object();
    member["name"] = entry.name.empty() ? json::value() : json::value(names.peers.at(index));
    member["host_name"] = entry.name.empty() ? lan::stock_name(index) : entry.name;
    member["running"] = programs_in(entry.profile);
    member["address"] = to_string(lan::address_of(index));
    member["away"] = entry.away;
    add_path(member, node.transport().path_to(index, now));
    add_measurements(member, measured.round_trips, measured.meter);
  }

  json::object& counts = room["drops"].emplace_object();
  for (std::string_view drops = trim(sources.drops); !drops.empty();) {
    std::string_view count = take_until(drops, ' ');
    const std::string_view name = take_until(count, '=');
    counts[name] = parse_decimal(count, UINT64_MAX).value_or(0);
  }
  json::array& hints = room["hints"].emplace_array();
  for (const diagnostics::Hint& hint : monitor.hints()) hints.emplace_back(describe(hint));
  for (const std::string& hint : sources.hints) hints.emplace_back(hint);
  return serialize_within_limit(room);
}

}  // namespace relan::launcher
