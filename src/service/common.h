// What the gate and the shards share. None of it is touched for a message.
#pragma once

#include <atomic>

#include "link/transport.h"
#include "service/address_book.h"
#include "service/options.h"

namespace relan::service {

// Counts as one for as long as it lives.
class Tally {
 public:
  explicit Tally(std::atomic<size_t>& count) : count_(&count) { ++count; }
  Tally(Tally&& other) noexcept : count_(std::exchange(other.count_, nullptr)) {}
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;
  Tally& operator=(Tally&&) = delete;
  ~Tally() {
    if (count_ != nullptr) --*count_;
  }

 private:
  std::atomic<size_t>* count_;
};

struct Common {
  explicit Common(ServerOptions given)
      : options(std::move(given)), addresses(options.max_connects, options.max_handshakes) {}

  const ServerOptions options;
  AddressBook addresses;
  std::atomic<size_t> connections = 0;
  // Sums of the relays' counts.
  std::atomic<size_t> rooms = 0;
  std::atomic<size_t> holds = 0;
  std::atomic<size_t> detached = 0;
};

// A connection whose request has passed the gate, on its way to its room's shard.
struct Arrival {
  link::Transport transport;
  Tally tally;
  os::SocketAddress client;
  bool only_to_resume = false;  // it came when the relay was full
  room::Request request;
  std::string response;  // that accepts it
  Bytes input;           // that followed the request
};

}  // namespace relan::service
