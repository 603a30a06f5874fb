// The routes below /admin/api/. page/openapi.yaml describes them.
#pragma once

#include "apps/relay/admin/games.h"
#include "apps/relay/admin/rooms.h"

namespace relan::admin {

struct Response {
  int status = 200;
  json::value body;  // null for none
};

// One request of someone who has signed in.
struct Call {
  // Its body. An empty one has no members.
  [[nodiscard]] json::object body() const {
    return request.body.empty() ? json::object() : parse_object(request.body);
  }

  const Node& node;
  Store& store;
  Games& games;
  Bans& bans;
  Rooms& rooms;
  const server::PlainRequest& request;
  std::string who;
  std::vector<std::string> parts;  // of the path, where the route has '*'
};

struct Route {
  std::string_view method;
  std::string_view path;
  Response (*handle)(Call&);
};

// `path` is what follows /admin/api/. Failures throw Failure.
Response route(std::string_view path, Call& call);

// game_routes.cpp
std::span<const Route> game_routes();

}  // namespace relan::admin
