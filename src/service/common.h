// What the gate and the shards share. None of it is touched for a message.
#pragma once

#include <atomic>

#include "link/transport.h"
#include "service/address_book.h"
#include "service/ban_list.h"
#include "service/http.h"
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
  BanList bans;
  std::atomic<bool> is_draining = false;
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

inline constexpr Refusal kBanned{403, "Forbidden", "its operator has banned your address", Drop::kBanned};

// Counts one that resumes no seat, and gives why it may not come in.
inline std::optional<Refusal> refuse_newcomer(Common& common, const Arrival& arrival, Time now) {
  if (!common.addresses.count(arrival.client, now)) {
    return Refusal{429, "Too Many Requests", "your address has connected too often in the last minute",
                   Drop::kTooManyConnects};
  }
  if (!arrival.only_to_resume) return std::nullopt;
  return Refusal{503, "Service Unavailable", "it has too many clients", Drop::kTooManyClients};
}

}  // namespace relan::service
