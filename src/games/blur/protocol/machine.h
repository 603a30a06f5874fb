// What a peer, a scan or the doctor needs of the machine that it runs on, and how it is run.
#pragma once

#include "core/bytes/non_copyable.h"
#include "core/bytes/time.h"
#include "games/blur/protocol/address.h"

namespace relan::blur {

enum class Socket : uint8_t { kDiscovery, kPeer };

// A step is shown only on request.
enum class Level : uint8_t { kStep, kNews, kFailure };

struct Machine {
  CommonAddress address;
  bool has_discovery_port = true;  // otherwise another program has, and ours is any port
  Entropy entropy;
  std::function<void(Socket socket, Endpoint to, ByteView datagram)> send;
  std::function<void(Level level, const std::string& line)> log;
};

class Agent : NonCopyable {
 public:
  virtual ~Agent() = default;

  virtual void handle_datagram(Socket socket, Endpoint from, ByteView datagram, Time now) = 0;
  virtual void handle_timeout(Time now) = 0;
  [[nodiscard]] virtual Time next_deadline() const = 0;
  [[nodiscard]] virtual bool is_done() const = 0;
};

}  // namespace relan::blur
