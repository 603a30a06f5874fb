#include "apps/reach/portmap/pcp_client.h"

#include <utility>

namespace relan::portmap {
namespace {

constexpr Duration kFirstResend = std::chrono::milliseconds(250);  // doubles with each request
constexpr Duration kShortPatience = std::chrono::milliseconds(900);
// For a router that is known to speak the protocol.
constexpr Duration kLongPatience = std::chrono::seconds(4);

}  // namespace

PcpClient::PcpClient(Ipv4 local, const std::vector<Port>& ports, const Nonce& nonce, Send send)
    : local_(local), nonce_(nonce), send_(std::move(send)) {
  for (const Port port : ports) mappings_.push_back({port});
}

void PcpClient::map(Time now) {
  is_renewing_ = std::exchange(outcome_, {}).status.state == State::kMapped;
  skips_pcp_ = is_renewing_ && method_ == Method::kNatPmp;
  // A renewal by NAT-PMP needs the probe, whose answer has the external address.
  enter(is_renewing_ && method_ == Method::kPcp ? Phase::kMapping : Phase::kProbing, now);
}

void PcpClient::remove(Time now) {
  outcome_ = {};
  phase_ = Phase::kIdle;
  if (std::ranges::any_of(mappings_, &Mapping::may_exist)) enter(Phase::kRemoving, now);
}

void PcpClient::enter(Phase phase, Time now) {
  phase_ = phase;
  for (Mapping& mapping : mappings_) mapping.answer.reset();
  const bool is_patient = phase == Phase::kMapping || (phase == Phase::kProbing && is_renewing_);
  give_up_at_ = now + (is_patient ? kLongPatience : kShortPatience);
  resend_after_ = kFirstResend;
  send_requests(now);
}

void PcpClient::send_requests(Time now) {
  resend_at_ = now + resend_after_;
  resend_after_ *= 2;
  if (phase_ == Phase::kProbing) {
    if (!skips_pcp_) send_(encode_probe(Method::kPcp, local_).view());
    send_(encode_probe(Method::kNatPmp, local_).view());
    return;
  }
  for (Mapping& mapping : mappings_) {
    if (mapping.answer) continue;
    MapRequest request{local_, nonce_, mapping.port};
    if (phase_ == Phase::kMapping) {
      request.external_port = mapping.external_port != 0 ? mapping.external_port : mapping.port.number;
      request.seconds = kLease.count();
      mapping.may_exist = true;
    }
    if (mapping.may_exist) send_(encode_map(method_, request).view());
  }
}

void PcpClient::handle_timeout(Time now) {
  if (now < next_deadline()) return;
  if (now < give_up_at_) {
    send_requests(now);
  } else if (phase_ == Phase::kProbing || phase_ == Phase::kMapping) {
    phase_ = Phase::kIdle;
  } else {
    finish_removing(now);
  }
}

void PcpClient::handle_packet(ByteView packet, Time now) {
  const auto answer = parse_answer(packet);
  if (!answer || !is_busy()) return;
  if (phase_ == Phase::kProbing) {
    if (!answer->port) handle_probe_answer(*answer, now);
  } else if (answer->method == method_ && (method_ != Method::kPcp || answer->nonce == nonce_)) {
    handle_map_answer(*answer, now);
  }
}

void PcpClient::handle_probe_answer(const Answer& answer, Time now) {
  if (answer.method == Method::kPcp) {
    if (skips_pcp_) return;
    if (answer.result != Answer::Result::kSuccess) {
      outcome_ = {{State::kRefused, Method::kPcp}};  // NAT-PMP may still answer
      return;
    }
  } else if (answer.result == Answer::Result::kRefused) {
    fail(State::kRefused, Method::kNatPmp, now);
    return;
  } else if (!is_public(answer.external.address)) {
    // miniupnpd reports a network failure, with no address, when its own address is private.
    fail(State::kBehindAnotherNat, Method::kNatPmp, now);
    return;
  }
  method_ = answer.method;
  nat_pmp_address_ = answer.external.address;
  enter(Phase::kMapping, now);
}

void PcpClient::handle_map_answer(const Answer& answer, Time now) {
  const auto mapping = std::ranges::find(mappings_, answer.port, &Mapping::port);
  if (mapping == mappings_.end()) return;
  const bool is_success = answer.result == Answer::Result::kSuccess;
  // The lifetime tells a late answer to a removal from a late answer to a mapping request.
  if (is_success && (answer.seconds != 0) != (phase_ == Phase::kMapping)) return;
  if (phase_ != Phase::kMapping) {
    mapping->may_exist = false;
    if (std::ranges::none_of(mappings_, &Mapping::may_exist)) finish_removing(now);
    return;
  }
  mapping->answer = answer;
  if (is_success) mapping->external_port = answer.external.port;
  mapping->may_exist = is_success || is_renewing_;
  if (std::ranges::all_of(mappings_, [](const Mapping& each) { return each.answer.has_value(); })) {
    finish_mapping(now);
  }
}

void PcpClient::finish_mapping(Time now) {
  Outcome mapped{{State::kMapped, method_}};
  for (const Mapping& mapping : mappings_) {
    const Answer answer = mapping.answer.value_or(Answer());
    const Ipv4 address = method_ == Method::kPcp ? answer.external.address : nat_pmp_address_;
    if (answer.result == Answer::Result::kRefused) return fail(State::kRefused, method_, now);
    if (answer.result == Answer::Result::kNoExternalAddress || !is_public(address)) {
      return fail(State::kBehindAnotherNat, method_, now);
    }
    const Endpoint external{address, answer.external.port};
    if (!IpEndpoint::of(external).is_unicast()) return fail(State::kRefused, method_, now);
    mapped.add(mapping.port.protocol, external);
    mapped.lease = std::min<Duration>(mapped.lease, std::chrono::seconds(answer.seconds));
  }
  outcome_ = mapped;
  phase_ = Phase::kIdle;
}

void PcpClient::fail(State state, Method method, Time now) {
  outcome_ = {{state, method}};
  is_renewing_ = false;
  phase_ = Phase::kUndoing;
  if (std::ranges::any_of(mappings_, &Mapping::may_exist)) {
    enter(Phase::kUndoing, now);
  } else {
    finish_removing(now);
  }
}

void PcpClient::finish_removing(Time now) {
  // PCP's refusals do not say whether the router is behind another NAT. PCP also refuses a port while the
  // lease of a killed process lasts, because that lease has another nonce. NAT-PMP has neither problem.
  if (phase_ == Phase::kUndoing && outcome_.status == Status{State::kRefused, Method::kPcp}) {
    skips_pcp_ = true;
    enter(Phase::kProbing, now);
  } else {
    phase_ = Phase::kIdle;
  }
}

}  // namespace relan::portmap
