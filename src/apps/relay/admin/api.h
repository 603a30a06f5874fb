// The routes below /admin/api/. page/openapi.yaml describes them.
#pragma once

#include "apps/relay/admin/room_directory.h"

namespace relan::admin {

struct ApiResponse {
  int status = 200;
  json::value body;  // null for none
};

// Returns the whole HTTP response.
std::string to_http(const ApiResponse& response);
ApiResponse refusal(int status, std::string_view text);

using Query = std::map<std::string, std::string>;

// Decodes a URL's query. Throws ApiError with 400 for a parameter that is repeated, or is not in `known`.
Query parse_query(std::string_view text, std::initializer_list<std::string_view> known);

// An authenticated request, and the state that a route may use.
struct ApiCall {
  // Parses the body. An empty body is an empty object.
  [[nodiscard]] json::object body() const {
    return request.body.empty() ? json::object() : parse_strict_object(request.body);
  }

  const ServerContext& context;
  AdminStore& store;
  BanManager& bans;
  RoomDirectory& rooms;
  const server::PlainRequest& request;
  std::string who;                 // the signed-in user's name
  std::vector<std::string> parts;  // the path segments that matched the route's '*'s
};

struct ApiRoute {
  std::string_view method;
  std::string_view path;  // below /admin/api/; a '*' matches one segment
  std::function<ApiResponse(ApiCall&)> handle;
};

// Returns the routes for bans, rooms, relay processes ("nodes") and the audit log. Games add their own.
std::vector<ApiRoute> relay_routes();

// Runs the route that matches `path`, which is the part after /admin/api/. If changes then wait to be stored,
// the response to a change gets a "warning". Throws ApiError.
ApiResponse route(std::span<const ApiRoute> routes, std::string_view path, ApiCall& call);

}  // namespace relan::admin
