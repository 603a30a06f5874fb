// Maps ports on one router by PCP, or by its predecessor NAT-PMP. Does no I/O.
//
// An attempt starts with probes, which change nothing on the router, and continues in the protocol that
// answers first. A renewal is the same request as the first, so a renewal also restores the mappings of a
// router that has restarted.
#pragma once

#include <vector>

#include "apps/reach/portmap/messages.h"

namespace relan::portmap {

class PcpClient {
 public:
  using Send = std::function<void(ByteView)>;

  PcpClient(Ipv4 local, const std::vector<Port>& ports, const Nonce& nonce, Send send);

  // Starts an attempt to make or renew the mappings.
  void map(Time now);
  // Ends any attempt, and removes the mappings, including those whose requests have had no answer.
  void remove(Time now);
  // Ends an attempt that is_probing().
  void cancel() { phase_ = Phase::kIdle; }

  // Takes only packets from the gateway's port 5351.
  void handle_packet(ByteView packet, Time now);
  void handle_timeout(Time now);
  [[nodiscard]] Time next_deadline() const { return is_busy() ? std::min(resend_at_, give_up_at_) : kNever; }

  [[nodiscard]] bool is_busy() const { return phase_ != Phase::kIdle; }
  // Whether the attempt is still looking for a protocol, and has no mappings to renew.
  [[nodiscard]] bool is_probing() const { return phase_ == Phase::kProbing && !is_renewing_; }
  // The result of the last attempt, once the client is no longer busy.
  [[nodiscard]] const Outcome& outcome() const { return outcome_; }

 private:
  // kUndoing removes what a failed attempt has mapped. Unlike kRemoving, kUndoing may continue with NAT-PMP.
  enum class Phase : uint8_t { kIdle, kProbing, kMapping, kUndoing, kRemoving };

  struct Mapping {
    Port port;
    uint16_t external_port = 0;  // the last that was granted
    bool may_exist = false;
    std::optional<Answer> answer;  // in this phase
  };

  void enter(Phase phase, Time now);
  void send_requests(Time now);
  void handle_probe_answer(const Answer& answer, Time now);
  void handle_map_answer(const Answer& answer, Time now);
  void finish_mapping(Time now);
  void fail(State state, Method method, Time now);
  void finish_removing(Time now);

  Ipv4 local_;
  Nonce nonce_;
  Send send_;
  std::vector<Mapping> mappings_;
  Phase phase_ = Phase::kIdle;
  Method method_ = Method::kPcp;  // of the mappings
  bool is_renewing_ = false;
  bool skips_pcp_ = false;
  Ipv4 nat_pmp_address_;
  Outcome outcome_;
  Duration resend_after_{};
  Time resend_at_;
  Time give_up_at_;
};

}  // namespace relan::portmap
