#pragma once

#include <functional>
#include <map>
#include <set>

#include "core/diagnostics/hint.h"
#include "core/diagnostics/packet_info.h"
#include "core/diagnostics/round_trips.h"

namespace relan::diagnostics {

// Says in the game's terms why it finds nobody, or plays badly. A healthy match hears nothing from it, so
// what a waiting host also does, such as announcing itself or looking up a master server, is held back for
// longer.
class Advisor {
 public:
  // After the last broadcast, which is longer than hosts pause between announcements.
  static constexpr Duration kSearchPatience = std::chrono::seconds(6);
  // After the first, for a game that goes on.
  static constexpr Duration kLongSearch = std::chrono::seconds(90);
  static constexpr Duration kOutsidePatience = std::chrono::seconds(3);
  static constexpr size_t kMaxRefusals = 3;
  static constexpr size_t kLeastProbes = 5;
  static constexpr size_t kLeastLost = 3;
  static constexpr size_t kMaxHints = 16;
  // Of ports that are searched, and of connections that wait for their answer.
  static constexpr size_t kMaxRemembered = 64;

  explicit Advisor(std::function<void(const Hint&)> on_hint) : on_hint_(std::move(on_hint)) {}

  // `has_company` is whether anyone else is in the room.
  void see(const PacketInfo& seen, bool has_company, Time now);
  // The game has sent something to beyond the LAN, and was refused.
  void see_outside(Endpoint to, bool is_tcp, Time now);
  void judge_relay(const RoundTrips& relay);
  // `spells` are the separate times that probes have lately been lost. One is only a hiccup.
  void judge_member(Ipv4 address, const RoundTrips& member, size_t spells, const RoundTrips& relay);

  void handle_timeout(Time now);
  [[nodiscard]] Time next_deadline() const { return has_met_ ? kNever : std::min(search_due_, outside_due_); }
  void finish(bool has_company, Time now);

  [[nodiscard]] const std::vector<Hint>& hints() const { return hints_; }

 private:
  void see_stream(const PacketInfo& seen);
  void add_search_hint(bool has_company);
  // Returns false if there has been a hint of this kind about this endpoint, or there are kMaxHints.
  bool add(const Hint& hint);

  std::function<void(const Hint&)> on_hint_;
  std::vector<Hint> hints_;
  bool has_met_ = false;  // the game and another have answered each other

  std::set<uint16_t> searched_;      // the ports of our broadcasts
  std::set<uint16_t> search_ports_;  // and those that they came from
  uint32_t query_hash_ = 0;
  bool is_ipx_search_ = false;
  Time first_search_ = kNever;
  Time search_due_ = kNever;
  bool has_connected_ = false;
  size_t refusals_ = 0;
  std::set<std::pair<Endpoint, uint16_t>> connecting_;  // with our port
  std::optional<Endpoint> outside_;
  Time outside_due_ = kNever;
};

}  // namespace relan::diagnostics
