// The configuration of a Server.
#pragma once

#include "apps/relay/server/pages.h"
#include "core/room/relay.h"
#include "platform/link/address_range.h"
#include "platform/os/socket.h"
#include "platform/tls/tls.h"

namespace relan::server {

class PathService;
class HttpHandler;

// The UDP port for keyed rooms. If the port cannot be bound, the server runs without one.
struct UdpOptions {
  bool enabled = true;
  std::optional<os::SocketAddress> address;  // by default, the TCP listener's address and real port
  bool accepts_any_port = true;              // bind a free port if the wanted port is taken
  std::optional<IpEndpoint> advertised;      // by default, the bound port at the address of a member's link
};

struct ServerOptions {
  os::SocketAddress address;
  UdpOptions udp;
  std::optional<link::TlsContext> tls;
  size_t threads = 1;
  bool io_uring = true;  // batch sends through io_uring where the kernel allows that

  room::RelayLimits limits;
  size_t max_clients = 16384;   // members, including those who are away, and clients of services
  size_t max_files = SIZE_MAX;  // the process's limit on descriptors
  size_t max_rooms = 8192;
  size_t max_room_name = 256;
  size_t max_header = 8 * kKiB;
  Duration handshake_timeout = std::chrono::seconds(10);  // for TLS and HTTP together
  // Limits for each client address. Zero disables a limit.
  size_t max_connects = 600;    // per minute
  size_t max_handshakes = 256;  // connections without a seat

  bool trust_proxy = false;                         // take client addresses from X-Forwarded-For
  std::vector<link::AddressRange> trusted_proxies;  // whose header is read; empty means every peer's
  std::optional<size_t> proxy_hops;                 // see client_address()
  std::optional<std::string> token;                 // if set, room names must be signed with it
  std::optional<std::vector<std::string>> origins;  // the allowed Origin headers, in lower case
  // Used if `origins` is unset: host patterns with '*' wildcards. If there are any patterns, the server's own
  // origin is allowed too.
  std::vector<std::string> origin_patterns;
  // If set, the relay serves only the requests that pass, on a port that strangers may reach. Every other
  // request gets a bare 404. max_connects does not apply, because a stranger may share a guest's address.
  // Needs one thread, and no TLS, services or site.
  std::function<bool(const room::JoinRequest&)> only_room;
  // If `peer` is a socket with which this process forwards a client's connection, returns that client's
  // address, which the relay then charges instead.
  std::function<std::optional<IpEndpoint>(const IpEndpoint& peer)> client_behind;
  bool reserves_paths = true;                          // refuse room names that collide with the HTTP routes
  std::optional<std::span<const EmbeddedFile>> pages;  // nullopt turns the front page and /play off
  bool has_admin_page = false;                         // the front page then links to /admin/

  // The Server owns neither the services nor the site.
  std::vector<PathService*> services;
  HttpHandler* site = nullptr;     // serves the health checks, /metrics and /admin
  room::Relay::Observer observer;  // called on each shard's thread
};

}  // namespace relan::server
