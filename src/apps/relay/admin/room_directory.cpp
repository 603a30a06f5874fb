#include "apps/relay/admin/room_directory.h"

#include "core/room/room_secret.h"

namespace relan::admin {
namespace {

using server::RoomView;

// Returns the mean of the samples added since `before`, in milliseconds.
double mean_since(const Histogram& now, const Histogram& before) {
  const auto count = static_cast<double>(now.count - before.count);
  return count == 0 ? 0 : static_cast<double>((now.sum - before.sum).count()) / count / 1000;
}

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
    json::object member{{"index", one.member.index},
                        {"away", one.member.away},
                        {"stock", !one.member.extended},
                        {"received", one.received},
                        {"waiting", one.waiting}};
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

std::vector<json::object> RoomDirectory::all_reports() {
  std::vector<json::object> reports = cluster_ != nullptr ? cluster_->reports() : std::vector<json::object>();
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

json::object RoomDirectory::view(const std::string& id) {
  for (const RoomView& room : own_rooms()) {
    if (server::room_id(room.name) == id) return view_of(room);
  }
  for (const json::value& room : cluster_ != nullptr ? list() : json::array()) {
    if (JsonFields(room).text("id") == id) return room.get_object();
  }
  throw ApiError(404, "there is no such room. It goes with its last member");
}

bool RoomDirectory::dismiss(const std::string& id, std::optional<room::Index> member,
                            const std::string& who) {
  const json::object room = view(id);
  const auto is_chosen = [&](const json::value& one) {
    return !member || JsonFields(one).number("index", 0, UINT8_MAX) == *member;
  };
  if (std::ranges::none_of(JsonFields(room).array("members"), is_chosen))
    throw ApiError(404, "that room has no such member");
  const std::string detail = id + (member ? " " + std::to_string(*member) : "");
  store_.write({.audit = {{who, member ? "kick member" : "close room", {}, detail}}});
  json::object order{{"room", id}};
  if (member) order["member"] = *member;
  const std::string owner = JsonFields(room).text("node");
  owner == name_ ? execute(order) : cluster_->send(owner, order);
  return owner == name_;
}

void RoomDirectory::execute(const json::object& order) {
  const JsonFields fields(order);
  const int64_t member = fields.has("member") ? fields.number("member", 0, UINT8_MAX) : -1;
  for (const RoomView& room : own_rooms()) {
    const auto is_chosen = [&](std::string_view name, const server::MemberView& one) {
      return name == room.name && (member < 0 || one.member.index == member);
    };
    if (server::room_id(room.name) == fields.text("room"))
      context_.call([&] { context_.server.dismiss(is_chosen); });
  }
}

}  // namespace relan::admin
