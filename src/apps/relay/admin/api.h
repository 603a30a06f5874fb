// The routes below /admin/api/. page/openapi.yaml describes them.
#pragma once

#include "apps/relay/admin/rooms.h"

namespace relan::admin {

struct ApiResponse {
  int status = 200;
  json::value body;  // null for none
};

// One request of someone who has signed in.
struct ApiCall {
  // Its body. An empty one has no members.
  [[nodiscard]] json::object body() const {
    return request.body.empty() ? json::object() : parse_object(request.body);
  }

  const Node& node;
  Store& store;
  Bans& bans;
  Rooms& rooms;
  const server::PlainRequest& request;
  std::string who;
  std::vector<std::string> parts;  // of the path, where the route has '*'
};

struct ApiRoute {
  std::string_view method;
  std::string_view path;
  std::function<ApiResponse(ApiCall&)> handle;
};

// Returns the routes for bans, rooms, nodes and the audit log. Each GameModule adds its own.
std::vector<ApiRoute> relay_routes();

// Runs the route that matches `path`, which is the part after /admin/api/. Throws ApiError.
ApiResponse route(std::span<const ApiRoute> routes, std::string_view path, ApiCall& call);

}  // namespace relan::admin
