// The interface between Blur's I/O-free state machines (peer, search, doctor) and the loop that runs them.
#pragma once

#include "core/bytes/non_copyable.h"
#include "core/bytes/time.h"
#include "games/blur/protocol/address.h"

namespace relan::blur {

enum class SocketKind : uint8_t { kDiscovery, kPeer };

// kVerbose lines are printed only with --verbose.
enum class Severity : uint8_t { kVerbose, kInfo, kError };

struct TaskContext {
  CommonAddress address;           // the addresses that this machine advertises
  bool has_discovery_port = true;  // false if another process holds UDP 50001, and an ephemeral port is used
  Entropy entropy;
  std::function<void(SocketKind socket, Endpoint to, ByteView datagram)> send;
  std::function<void(Severity level, const std::string& line)> log;
};

class ProtocolTask : NonCopyable {
 public:
  virtual ~ProtocolTask() = default;

  virtual void handle_datagram(SocketKind socket, Endpoint from, ByteView datagram, Time now) = 0;
  virtual void handle_timeout(Time now) = 0;
  [[nodiscard]] virtual Time next_deadline() const = 0;
  [[nodiscard]] virtual bool is_done() const = 0;
};

}  // namespace relan::blur
