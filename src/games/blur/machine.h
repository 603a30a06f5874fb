// What a peer, a scan or the doctor needs of the machine that it runs on, and how it is run.
#pragma once

#include "games/blur/address.h"
#include "wire/time.h"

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

class Agent {
 public:
  Agent() = default;
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  virtual ~Agent() = default;

  virtual void handle_datagram(Socket socket, Endpoint from, ByteView datagram, Time now) = 0;
  virtual void handle_timeout(Time now) = 0;
  [[nodiscard]] virtual Time next_deadline() const = 0;
  [[nodiscard]] virtual bool is_done() const = 0;
};

}  // namespace relan::blur
