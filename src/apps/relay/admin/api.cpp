#include "apps/relay/admin/api.h"

#include "apps/relay/admin/audit_log.h"
#include "core/bytes/spelling.h"
#include "core/bytes/text.h"
#include "platform/link/address_range.h"
#include "platform/link/proxy.h"

namespace relan::admin {
namespace {

using Handler = ApiResponse (*)(ApiCall&);

// Wraps the handler of a route that takes neither a query nor a body.
auto without_input(Handler handle) {
  return [handle](ApiCall& call) {
    parse_query(call.request.query, {});
    JsonFields(call.body()).allow_only({});
    return handle(call);
  };
}

// The admin page asks this every two seconds, so the answer also has what every screen must show.
ApiResponse describe_user(ApiCall& call) {
  json::object me{{"who", call.who}};
  std::string warning = call.store.unstored();
  if (call.rooms.is_cut_off()) {
    warning += warning.empty() ? "" : ". ";
    warning += "Redis is down, so other nodes' rooms are not listed, and kicks and bans reach them later";
  }
  if (!warning.empty()) me["warning"] = as_utf8(warning);
  return {200, std::move(me)};
}

ApiResponse list_bans(ApiCall& call) {
  json::array bans;
  for (const BanRecord& ban : call.bans.all()) bans.emplace_back(ban.to_json());
  for (size_t i = 0; i < bans.size(); ++i) bans[i].get_object()["index"] = i;
  return {200, std::move(bans)};
}

ApiResponse banned(const std::pair<BanRecord, bool>& added) {
  json::object ban = added.first.to_json();
  ban["existed"] = !added.second;
  return {201, std::move(ban)};
}

// Refuses "192.0.2.7/24", which may mean one address or the whole network.
void check_network(std::string_view text) {
  const auto network = link::AddressRange::parse(text);
  const auto address = link::AddressRange::parse(text.substr(0, text.find('/')));
  if (network && address && network->first != address->first) {
    throw ApiError(400, "ip has an address where its network should start. Did you mean " +
                            network->to_string() + ", or " + address->to_string() + " alone?");
  }
}

ApiResponse add_ban(ApiCall& call) {
  parse_query(call.request.query, {});
  json::object body = call.body();
  for (const std::string name : {"id", "index", "at", "by"}) {
    if (body.contains(name)) throw ApiError(400, "the server sets a ban's \"" + name + "\". Leave it out");
  }
  JsonFields(body).allow_only({"ip", "mac", "name"});
  check_network(JsonFields(body).text("ip"));
  body["by"] = call.who;
  return banned(call.bans.add(BanRecord::parse(JsonFields(body))));
}

ApiResponse lift_ban(ApiCall& call) {
  call.bans.lift(call.parts[0], call.who);
  return {204};
}

ApiResponse list_audit(ApiCall& call) {
  JsonFields(call.body()).allow_only({});
  Query query = parse_query(call.request.query, {"before", "find", "limit"});
  const auto number = [&](const std::string& name, uint64_t most) {
    const auto value = query.contains(name) ? parse_decimal(query[name], most) : most;
    if (value.value_or(0) == 0)
      throw ApiError(400, name + " takes a whole number from 1 to " + std::to_string(most));
    return *value;
  };
  return {200, search_audit(call.store, {query["find"], number("before", INT64_MAX), number("limit", 500)})};
}

// Answers 204 when done, or 202 with the order that was passed to another relay process.
ApiResponse dismissed(std::optional<json::object> order) {
  return order ? ApiResponse{202, std::move(*order)} : ApiResponse{204};
}

ApiResponse close_room(ApiCall& call) { return dismissed(call.rooms.close(call.parts[0], call.who)); }

ApiResponse kick_member(ApiCall& call) {
  return dismissed(call.rooms.kick(call.parts[0], call.parts[1], call.who));
}

ApiResponse ban_member(ApiCall& call) {
  return banned(call.rooms.ban(call.parts[0], call.parts[1], call.who, call.bans));
}

ApiResponse list_nodes(ApiCall& call) { return {200, call.rooms.nodes()}; }
ApiResponse list_samples(ApiCall& call) { return {200, call.rooms.samples()}; }
ApiResponse list_rooms(ApiCall& call) { return {200, call.rooms.list()}; }
ApiResponse show_room(ApiCall& call) { return {200, call.rooms.view(call.parts[0])}; }
ApiResponse list_members(ApiCall& call) { return {200, call.rooms.view(call.parts[0])["members"]}; }
ApiResponse show_order(ApiCall& call) { return {200, call.rooms.dismissals().view(call.parts[0])}; }

ApiResponse with_warning(ApiResponse response, const std::string& warning) {
  if (warning.empty()) return response;
  if (response.status == 204) response.status = 200;  // because a 204 has no body
  if (response.body.is_null()) response.body.emplace_object();
  if (json::object* body = response.body.if_object()) (*body)["warning"] = as_utf8(warning);
  return response;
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

ApiResponse refusal(int status, std::string_view text) {
  return {status, json::object{{"error", as_utf8(text)}}};
}

std::string to_http(const ApiResponse& response) {
  const std::string body = response.body.is_null() ? "" : to_text(response.body) + "\n";
  std::string fields = "Cache-Control: no-store\r\n";
  if (response.status == 401) fields += "WWW-Authenticate: Bearer\r\n";
  if (response.status == 429) fields += "Retry-After: 60\r\n";
  return server::response_head(response.status, "application/json", body.size(), fields) + body;
}

Query parse_query(std::string_view text, std::initializer_list<std::string_view> known) {
  Query query;
  while (!text.empty()) {
    std::string_view value = take_until(text, '&');
    if (value.empty()) continue;
    const std::string_view name = take_until(value, '=');
    if (std::ranges::find(known, name) == known.end()) {
      const std::string advice = known.size() == 0
                                     ? "This route takes no parameters"
                                     : "Did you mean \"" + std::string(nearest_name(name, known)) + "\"?";
      throw ApiError(400, "there is no parameter \"" + printable(name, 64) + "\". " + advice);
    }
    std::string spaced(value);
    std::ranges::replace(spaced, '+', ' ');
    if (!query.emplace(name, link::percent_decoded(spaced)).second)
      throw ApiError(400, "the parameter \"" + std::string(name) + "\" is given twice. Give it once");
  }
  return query;
}

std::vector<ApiRoute> relay_routes() {
  return {
      {"GET", "me", without_input(describe_user)},
      {"GET", "bans", without_input(list_bans)},
      {"POST", "bans", add_ban},
      {"DELETE", "bans/*", without_input(lift_ban)},
      {"GET", "audit", list_audit},
      {"GET", "nodes", without_input(list_nodes)},
      {"GET", "stats", without_input(list_samples)},
      {"GET", "rooms", without_input(list_rooms)},
      {"GET", "rooms/*", without_input(show_room)},
      {"DELETE", "rooms/*", without_input(close_room)},
      {"GET", "rooms/*/members", without_input(list_members)},
      {"POST", "rooms/*/members/*/kick", without_input(kick_member)},
      {"POST", "rooms/*/members/*/ban", without_input(ban_member)},
      {"GET", "orders/*", without_input(show_order)},
  };
}

ApiResponse route(std::span<const ApiRoute> routes, std::string_view path, ApiCall& call) {
  std::string methods;
  for (const ApiRoute& one : routes) {
    if (!match(one.path, path, call.parts)) continue;
    if (one.method == call.request.method) {
      ApiResponse response = one.handle(call);
      return with_warning(std::move(response), call.request.only_reads() ? "" : call.store.unstored());
    }
    methods.append(methods.empty() ? "" : " or ").append(one.method);
  }
  throw methods.empty() ? ApiError(404, "there is no such route. /admin/openapi.yaml lists them")
                        : ApiError(405, "that route takes " + methods);
}

}  // namespace relan::admin
