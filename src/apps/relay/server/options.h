// The configuration of a Server.
#pragma once

#include "apps/relay/server/pages.h"
#include "core/room/relay.h"
#include "platform/os/socket.h"
#include "platform/tls/tls.h"

namespace relan::server {

class PathService;
class HttpHandler;

struct ServerOptions {
  os::SocketAddress address;
  std::optional<link::TlsContext> tls;
  size_t threads = 1;

  room::RelayLimits limits;
  size_t max_clients = 16384;  // connections, including handshakes, plus held memberships without a link
  size_t max_rooms = 8192;
  size_t max_room_name = 256;
  size_t max_header = 8 * kKiB;
  Duration handshake_timeout = std::chrono::seconds(10);  // for TLS and HTTP together
  // Limits for each client address. Zero disables a limit.
  size_t max_connects = 600;  // per minute
  size_t max_handshakes = 256;

  bool trust_proxy = false;
  std::optional<std::string> token;
  std::optional<std::vector<std::string>> origins;  // in lower case
  // openbv's format: host patterns with '*' wildcards. If there are any, the server's own origin is allowed.
  std::vector<std::string> origin_patterns;
  std::optional<std::string> only_room;
  bool reserves_paths = true;
  std::optional<std::span<const EmbeddedFile>> pages;

  // The Server owns neither the services nor the site.
  std::vector<PathService*> services;
  HttpHandler* site = nullptr;
  room::Relay::Observer observer;  // called on each shard's thread
};

}  // namespace relan::server
