#include "apps/relay/admin/room_directory.h"

#include "core/bytes/text.h"
#include "core/room/room_secret.h"

namespace relan::admin {
namespace {

using server::RoomView;

// Returns the mean of the samples added since `before`, in milliseconds.
double mean_since(const Histogram& now, const Histogram& before) {
  const auto count = static_cast<double>(now.count - before.count);
  return count == 0 ? 0 : static_cast<double>((now.sum - before.sum).count()) / count / 1000;
}

constexpr const char* kMemberHasLeft = "that member has left the room, so nothing was done";

// Names a room as the admin page and the log do. The room's own name is a secret.
std::string room_label(const std::string& id) { return "room " + id.substr(0, 8); }

}  // namespace

void RoomDirectory::take_sample() {
  const Reading now = context_.call(
      [&] { return Reading{os::clock_now(), context_.server.totals(), totals_of(context_.games)}; });
  const auto before = std::exchange(last_, now);
  if (!before) return;
  const auto rate = [&](uint64_t count, uint64_t earlier) {
    const auto span = static_cast<uint64_t>(std::max<int64_t>((now.at - before->at).count(), 1));
    return (count - earlier) * 1'000'000 / span;
  };
  samples_.push_back(
      json::object{{"at", timestamp()},
                   {"rooms", now.totals.rooms},
                   {"peers", now.totals.members},
                   {"players", now.games.players},
                   {"received", rate(now.totals.received, before->totals.received)},
                   {"sent", rate(now.totals.sent, before->totals.sent)},
                   {"udpReceived", rate(now.totals.udp.received, before->totals.udp.received)},
                   {"udpSent", rate(now.totals.udp.sent, before->totals.udp.sent)},
                   {"turnTime", mean_since(now.totals.turn_time, before->totals.turn_time)},
                   {"queueDelay", mean_since(now.totals.queue_delay, before->totals.queue_delay)},
                   {"frameTime", mean_since(now.games.frame_time, before->games.frame_time)}});
  if (samples_.size() > kMaxSamples) samples_.erase(samples_.begin());
}

std::vector<RoomView> RoomDirectory::own_rooms() {
  return context_.call([&] { return context_.server.rooms(); });
}

json::object RoomDirectory::view_of(const RoomView& room) const {
  json::array members;
  for (const server::MemberView& one : room.members) {
    json::object member{{"id", hex_id(one.id)},     {"index", one.member.index},
                        {"away", one.member.away},  {"stock", !one.member.extended},
                        {"received", one.received}, {"waiting", one.waiting}};
    if (one.address) member["remote"] = one.address->host();
    members.push_back(std::move(member));
  }
  return {{"id", server::room_id(room.name)},
          {"name", as_utf8(room.name)},
          {"encrypted", room::key_of_room(room.name).has_value()},
          {"node", name_},
          {"members", std::move(members)}};
}

json::object RoomDirectory::node_report() {
  std::vector<RoomView> rooms = own_rooms();
  std::ranges::sort(rooms, [](const RoomView& one, const RoomView& other) {
    return one.members.size() != other.members.size() ? one.members.size() > other.members.size()
                                                      : one.name < other.name;
  });
  json::array listed;
  size_t peers = 0;
  for (const RoomView& room : rooms) {
    peers += room.members.size();
    if (listed.size() < kMaxListed) listed.push_back(view_of(room));
  }
  return {{"name", name_},         {"version", RELAN_VERSION}, {"draining", context_.server.is_draining()},
          {"rooms", rooms.size()}, {"peers", peers},           {"list", std::move(listed)}};
}

std::vector<json::object> RoomDirectory::read_other_reports() {
  if (cluster_ == nullptr) return {};
  std::vector<json::object> reports = cluster_->reports();
  const Time now = os::clock_now();
  std::erase_if(others_, [&](const auto& old) { return now - old.second.seen >= Cluster::kOrderLifetime; });
  for (auto& [name, old] : others_) old.is_live = false;
  for (const json::object& report : reports) {
    const std::string name = JsonFields(report).text("name");
    if (others_.size() < Cluster::kMaxNodes || others_.contains(name)) others_[name] = {now, report};
  }
  return reports;
}

std::vector<json::object> RoomDirectory::all_reports() {
  std::vector<json::object> reports = read_other_reports();
  reports.insert(reports.begin(), node_report());
  return reports;
}

json::array RoomDirectory::nodes() {
  json::array nodes;
  for (json::object& report : all_reports()) {
    report.erase("list");
    nodes.push_back(std::move(report));
  }
  if (cluster_ != nullptr) nodes.front().get_object()["redis"] = cluster_->is_up();
  return nodes;
}

json::array RoomDirectory::list() {
  json::array rooms;
  for (const json::object& report : all_reports()) {
    const json::value* listed = report.if_contains("list");
    if (listed != nullptr && listed->is_array())
      rooms.insert(rooms.end(), listed->get_array().begin(), listed->get_array().end());
  }
  return rooms;
}

std::vector<json::object> RoomDirectory::parts_of(const std::string& id) {
  std::vector<json::object> parts;
  for (const RoomView& room : own_rooms()) {
    if (server::room_id(room.name) == id) parts.push_back(view_of(room));
  }
  read_other_reports();
  std::vector<json::object> stale;
  for (const auto& [name, other] : others_) {
    for (const json::value& room : JsonFields(other.report).array("list")) {
      if (JsonFields(room).text("id") != id) continue;
      json::object& part = (other.is_live ? parts : stale).emplace_back(room.get_object());
      if (!other.is_live) part["stale"] = true;
    }
  }
  // The members of a node that has failed meet again on another node.
  if (!parts.empty()) return parts;
  if (stale.empty()) throw ApiError(404, "there is no such room. A room ends when its last member leaves");
  return stale;
}

json::object RoomDirectory::view(const std::string& id) { return parts_of(id).front(); }

RoomDirectory::Target RoomDirectory::find_member(const std::string& id, const std::string& member) {
  // An id has 16 hex digits, which may all be decimal, so only a shorter number is an index.
  const auto index = member.size() < 16 ? parse_decimal(member, UINT8_MAX) : std::nullopt;
  if (!index && member.size() != 16)
    throw ApiError(404, "that room has no such member. Name a member by its id, which has 16 hex digits");
  for (const json::object& room : parts_of(id)) {
    for (const json::value& one : JsonFields(room).array("members")) {
      const JsonFields fields(one);
      const auto place = static_cast<uint64_t>(fields.number("index", 0, UINT8_MAX));
      if (index ? place != *index : fields.text("id") != member) continue;
      return {JsonFields(room).text("node"), one.get_object(),
              "10.0.0." + std::to_string(place + 1) + " in " + room_label(id)};
    }
  }
  throw ApiError(404, index ? "that room has no such member" : kMemberHasLeft);
}

std::optional<json::object> RoomDirectory::dismiss(const std::string& node, const Dismissal& dismissal,
                                                   const AuditEntry& audit) {
  if (node != name_) return dismissals_.send(node, dismissal, audit);
  if (!dismissals_.carry_out(dismissal))
    throw ApiError(404, dismissal.closes_room ? "the members of that room have all left" : kMemberHasLeft);
  store_.write({.audit = {audit}});
  return std::nullopt;
}

std::optional<json::object> RoomDirectory::kick(const std::string& id, const std::string& member,
                                                const std::string& who) {
  const Target target = find_member(id, member);
  const JsonFields fields(target.member);
  const std::string from = fields.has("remote") ? " (" + fields.text("remote") + ")" : "";
  return dismiss(target.node, {id, {fields.text("id")}}, {who, "kick member", {}, target.description + from});
}

std::optional<json::object> RoomDirectory::close(const std::string& id, const std::string& who) {
  json::array orders;
  std::optional<ApiError> failure;
  bool has_closed_part = false;
  for (const json::object& room : parts_of(id)) {
    Dismissal dismissal{.room = id, .closes_room = true};
    for (const json::value& one : JsonFields(room).array("members"))
      dismissal.members.push_back(JsonFields(one).text("id"));
    const size_t count = dismissal.members.size();
    const std::string detail =
        room_label(id) + " with " + std::to_string(count) + (count == 1 ? " member" : " members");
    try {
      if (auto order = dismiss(JsonFields(room).text("node"), dismissal, {who, "close room", {}, detail}))
        orders.emplace_back(std::move(*order));
      has_closed_part = true;
    } catch (const ApiError& error) {
      if (!failure || failure->status == 404) failure.emplace(error);
    }
  }
  // 404 means that a part has ended by itself.
  if (failure && (!has_closed_part || failure->status != 404)) {
    const std::string prefix = has_closed_part ? "only a part of the room is being closed: " : "";
    throw ApiError(failure->status, prefix + failure->what());
  }
  if (orders.empty()) return std::nullopt;
  json::object first = orders.front().get_object();
  if (orders.size() > 1) first["others"] = json::array(orders.begin() + 1, orders.end());
  return first;
}

std::pair<BanRecord, bool> RoomDirectory::ban(const std::string& id, const std::string& member,
                                              const std::string& who, BanManager& bans) {
  const Target target = find_member(id, member);
  const JsonFields fields(target.member);
  if (!fields.has("remote"))
    throw ApiError(409, "that member's address is not known. Kick the member instead");
  const json::object ban{{"name", target.description}, {"ip", fields.text("remote")}, {"by", who}};
  auto added = bans.add(BanRecord::parse(JsonFields(ban)));
  // The member may have resumed from another address since it was looked up.
  const Dismissal dismissal{.room = id, .members = {fields.text("id")}, .follows_ban = true};
  if (target.node == name_) {
    dismissals_.carry_out(dismissal);
    return added;
  }
  try {
    dismiss(target.node, dismissal, {who, "kick member", {}, target.description});
  } catch (const ApiError& failure) {
    throw ApiError(
        failure.status,
        std::string("the address is banned, but the member may keep its seat from another address: ") +
            failure.what());
  }
  return added;
}

}  // namespace relan::admin
