#include "apps/launcher/windows/broker_session.h"

namespace relan::windows {
namespace {

using sessions::Id;
using EventType = sessions::Event::Type;

// The DLL's copy of the session must also get the roster that a stock host sends after the join.
const sessions::Dialect& broker_dialect() {
  static const sessions::Dialect kDialect = [] {
    sessions::Dialect dialect = sessions::kDirectPlay;
    dialect.reports_stock_roster = true;
    return dialect;
  }();
  return kDialect;
}

SessionRecord record_of(const sessions::Description& description) {
  const uint32_t others = description.flags & ~uint32_t{RELAN_DPSESSION_PASSWORDREQUIRED};
  return {{.type = RELAN_DPSYS_SETSESSIONDESC,
           .flags = others | (description.has_password ? uint32_t{RELAN_DPSESSION_PASSWORDREQUIRED} : 0U),
           .players = description.players,
           .max_players = description.max_players,
           .user = description.user,
           .instance = description.instance,
           .application = description.application,
           .lobby_instance = description.lobby_instance,
           .is_unnamed = description.is_unnamed},
          description.name};
}

sessions::Description description_of(const SessionRecord& record) {
  return {.flags = record.flags,
          .max_players = record.max_players,
          .name = record.name,
          .user = record.user,
          .application = record.application,
          .lobby_instance = record.lobby_instance,
          .is_unnamed = record.is_unnamed != 0};
}

SessionRecord record_of(const sessions::Entry& entry, bool is_group) {
  return {{.type = RELAN_DPSYS_CREATEPLAYERORGROUP,
           .id = entry.id,
           .parent = entry.parent,
           .flags = entry.flags,
           .address = entry.address,
           .owner = entry.owner,
           .is_group = is_group},
          entry.name,
          entry.long_name,
          entry.data.empty() ? Bytes() : entry.data.begin()->second};
}

// DirectPlay lists the newest player first, but a joiner lists the players that it found oldest first.
std::vector<SessionRecord> records_of(const sessions::Preview& roster) {
  std::vector<SessionRecord> records;
  records.reserve(roster.players.size() + roster.groups.size());
  for (const sessions::Entry& player : roster.players) records.push_back(record_of(player, false));
  std::ranges::reverse(records);
  for (const sessions::Entry& group : roster.groups) records.push_back(record_of(group, true));
  for (const sessions::Entry& group : roster.groups) {
    for (const Id id : group.players)
      records.push_back({{.type = RELAN_DPSYS_ADDPLAYERTOGROUP, .id = id, .other = group.id}});
    for (const Id id : group.shortcuts)
      records.push_back({{.type = RELAN_DPSYS_ADDGROUPTOGROUP, .id = id, .other = group.id}});
  }
  return records;
}

}  // namespace

BrokerSession::BrokerSession(const Room& room)
    : DirectPlayBase(broker_dialect(), room.invite, room.hold_seconds), route_(session, room.neighbours) {
  make_network_ = room.make_network;
  session.delivery = {RELAN_DP_MAX_LARGE_MESSAGE, true, room.loss_per_million};
}

uint32_t BrokerSession::list_sessions(const sessions::Guid& application, std::string_view password,
                                      std::vector<SessionRecord>& records) {
  if (const uint32_t error = check_connection()) return error;
  for (const sessions::Session::Listing& listing : session.discover()) {
    SessionRecord& record = records.emplace_back(record_of(listing.description));
    const bool is_wanted = application == sessions::Guid() || record.application == application ||
                           record.application == sessions::Guid();
    if (password.empty() || !is_wanted || !listing.description.has_password) continue;
    const Result result = session.test_password(record.instance, password);
    if (result == Result::kOk) record.verdict = SessionRecord::kPasswordMatches;
    if (result == Result::kPending) record.verdict = SessionRecord::kPasswordPending;
  }
  return RELAN_DP_OK;
}

uint32_t BrokerSession::preview(const sessions::Guid& instance, std::vector<SessionRecord>& records) {
  const auto answer = session.preview(instance);
  if (const Result* result = std::get_if<Result>(&answer))
    return *result == Result::kNoSuchSession ? RELAN_DPERR_NOSESSIONS : to_code(*result);
  records = records_of(std::get<sessions::Preview>(answer));
  return RELAN_DP_OK;
}

uint32_t BrokerSession::host(const SessionRecord& description) {
  if (const uint32_t error = check_connection()) return error;
  if (is_joining()) close();
  const Result result = session.create(description_of(description), description.long_name);
  if (result == Result::kOk) queue_roster();
  return to_code(result);
}

uint32_t BrokerSession::join(const SessionRecord& description) {
  if (const uint32_t error = is_joining() ? 0 : check_connection()) return error;
  const auto result =
      SessionHandle::join(std::bit_cast<relan_guid>(description.instance), description.long_name.c_str());
  if (!result) return kPending;
  // The host may have closed the session just before our request reached it.
  const auto is_wanted = [&](const auto& listing) {
    return listing.description.instance == description.instance;
  };
  if (*result == Result::kNoSuchSession ||
      (*result == Result::kUnanswered && is_in_room() && std::ranges::none_of(session.discover(), is_wanted)))
    return RELAN_DPERR_NOSESSIONS;
  if (*result != Result::kOk) return to_code(*result);
  if (!is_member()) return RELAN_DPERR_NOCONNECTION;  // the session has ended since the admission
  queue_roster();
  return RELAN_DP_OK;
}

uint32_t BrokerSession::set_description(const SessionRecord& description) {
  return to_code(session.describe(description_of(description), description.long_name));
}

uint32_t BrokerSession::send_part(Id from, Id to, uint32_t flags, ByteView part, size_t missing) {
  LittleWriter(outgoing_).bytes(part);
  if (missing > 0 && outgoing_.size() <= RELAN_DP_MAX_LARGE_MESSAGE) return RELAN_DP_OK;
  return to_code(session.send(from, to, std::exchange(outgoing_, {}), flags));
}

void BrokerSession::leave() {
  close();
  is_open_ = false;
}

void BrokerSession::process_events() {
  while (route_.has_op() && can_deliver()) route_.feed();
  feed(route_, [this] { return can_deliver(); });
}

bool BrokerSession::send(room::Class message_class, room::Index to, ByteView payload) {
  return route_.send(to, payload, [&] { return DirectPlayBase::send(message_class, to, payload); });
}

void BrokerSession::handle_event(sessions::Event event) {
  if (!is_open_) return;
  if (event.type == EventType::kMessage)
    return queue(
        {{.id = event.id, .other = event.other, .flags = event.flags}, {}, {}, std::move(event.data)});
  const sessions::Entry* entry = find(event.id);
  SessionRecord record =
      entry != nullptr ? record_of(*entry, entry == session.groups().find(event.id)) : describe_session();
  record.type = system_type(event.type);
  record.other = event.other;
  record.is_own = event.own;
  queue(std::move(record));
}

SessionRecord BrokerSession::describe_session() const {
  SessionRecord record = record_of(session.description());
  record.long_name = session.password();
  return record;
}

void BrokerSession::queue(SessionRecord record) {
  record.players = session.players().count();
  record.host = session.host();
  record.is_host = session.is_host();
  record.is_local = record.owner == session.index();
  const Bytes bytes = encode_record(record);
  for (ByteView rest = bytes; !rest.empty();) {
    const ByteView part = rest.first(std::min(rest.size(), kMaxPart));
    rest = rest.subspan(part.size());
    deliver(rest.empty() ? 0 : 1, 0, part);  // the sender's field says whether the record continues
  }
}

void BrokerSession::queue_roster() {
  is_open_ = true;
  queue(describe_session());
  sessions::Preview roster;
  for (const Id id : session.players().ids()) roster.players.push_back(*find(id));
  for (const Id id : session.groups().ids()) roster.groups.push_back(*find(id));
  for (SessionRecord& record : records_of(roster)) queue(std::move(record));
}

}  // namespace relan::windows
