#include "apps/relay/admin/api.h"

#include "core/bytes/text.h"

namespace relan::admin {
namespace {

constexpr size_t kAuditShown = 500;

ApiResponse list_bans(ApiCall& call) {
  json::array bans;
  for (const BanRecord& ban : call.bans.all()) bans.emplace_back(ban.to_json());
  for (size_t i = 0; i < bans.size(); ++i) bans[i].get_object()["index"] = i;
  return {200, std::move(bans)};
}

ApiResponse add_ban(ApiCall& call) {
  json::object body = call.body();
  body["id"] = body["at"] = nullptr;  // so that parse() generates both
  body["by"] = call.who;
  call.bans.add(BanRecord::parse(JsonFields(body)));
  return {201};
}

ApiResponse lift_ban(ApiCall& call) {
  call.bans.lift(call.parts[0], call.who);
  return {204};
}

ApiResponse list_audit(ApiCall& call) {
  json::array entries;
  for (const AuditEntry& entry : call.store.last_audit(kAuditShown)) entries.push_back(entry.to_json());
  return {200, std::move(entries)};
}

// This and kick_member() answer 204 when done, or 202 when the order was passed to another relay process.
ApiResponse close_room(ApiCall& call) {
  return {call.rooms.dismiss(call.parts[0], std::nullopt, call.who) ? 204 : 202};
}

ApiResponse kick_member(ApiCall& call) {
  const auto index = parse_decimal(call.parts[1], UINT8_MAX);
  if (!index) throw ApiError(404, "that room has no such member");
  return {call.rooms.dismiss(call.parts[0], static_cast<room::Index>(*index), call.who) ? 204 : 202};
}

bool match(std::string_view pattern, std::string_view path, std::vector<std::string>& parts) {
  parts.clear();
  while (!pattern.empty() && !path.empty()) {
    const std::string_view wanted = take_until(pattern, '/');
    const std::string_view given = take_until(path, '/');
    if (wanted == "*") parts.emplace_back(given);
    if (wanted != "*" && wanted != given) return false;
  }
  return pattern.empty() && path.empty();
}

}  // namespace

std::vector<ApiRoute> relay_routes() {
  return {
      {"GET", "me", [](ApiCall& call) { return ApiResponse{200, json::object{{"who", call.who}}}; }},
      {"GET", "bans", list_bans},
      {"POST", "bans", add_ban},
      {"DELETE", "bans/*", lift_ban},
      {"GET", "audit", list_audit},
      {"GET", "nodes", [](ApiCall& call) { return ApiResponse{200, call.rooms.nodes()}; }},
      {"GET", "stats", [](ApiCall& call) { return ApiResponse{200, call.rooms.samples()}; }},
      {"GET", "rooms", [](ApiCall& call) { return ApiResponse{200, call.rooms.list()}; }},
      {"GET", "rooms/*", [](ApiCall& call) { return ApiResponse{200, call.rooms.view(call.parts[0])}; }},
      {"DELETE", "rooms/*", close_room},
      {"GET", "rooms/*/members",
       [](ApiCall& call) { return ApiResponse{200, call.rooms.view(call.parts[0])["members"]}; }},
      {"POST", "rooms/*/members/*/kick", kick_member},
  };
}

ApiResponse route(std::span<const ApiRoute> routes, std::string_view path, ApiCall& call) {
  std::string methods;
  for (const ApiRoute& one : routes) {
    if (!match(one.path, path, call.parts)) continue;
    if (one.method == call.request.method) return one.handle(call);
    methods.append(methods.empty() ? "" : " or ").append(one.method);
  }
  throw methods.empty() ? ApiError(404, "there is no such route. /admin/openapi.yaml lists them")
                        : ApiError(405, "that route takes " + methods);
}

}  // namespace relan::admin
