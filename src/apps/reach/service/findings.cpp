#include "apps/reach/service/findings.h"

namespace relan::reach {

bool Findings::is_behind_another_nat() const {
  const auto& mapped = mapping.tcp ? mapping.tcp : mapping.udp;
  return mapping.state == portmap::Status::State::kBehindAnotherNat ||
         (mapped && contact.public_ip() && !contact.is_seen_at(*mapped));
}

std::string describe_dht_fault(bool has_nodes, bool has_answers) {
  if (has_answers) return "too few nodes of the DHT have answered so far, which may pass in a minute";
  if (has_nodes) return "no node of the DHT answers: your network probably blocks UDP, or you are offline";
  return "the names of the DHT's nodes do not resolve: you are offline, or need to name other nodes in "
         "RELAN_DHT";
}

std::string describe_router(const Findings& findings) {
  using enum portmap::Status::State;
  const portmap::Status& mapping = findings.mapping;
  const std::string method = mapping.method ? " (" + std::string(name(*mapping.method)) + ")" : "";
  if (findings.is_behind_another_nat())
    return "your router is behind another NAT, such as your provider's, so a port that it forwards is of no "
           "use";
  if (mapping.state == kMapped) return "your router forwards a port to relan" + method;
  if (mapping.state == kRefused) return "your router refuses to forward a port" + method;
  if (mapping.state != kNoRouter)
    return "your router forwards no port: UPnP, PCP and NAT-PMP are off or missing";
  return findings.has_public_address() ? "your computer has a public address" : "there is no router to ask";
}

std::string describe_reach(const Findings& findings, const std::string& ports) {
  const std::string router = describe_router(findings);
  if (findings.is_mapped())
    return "friends anywhere can join, because " + router + ". Your computer's firewall must let relan in";
  if (findings.has_public_address())
    return "friends anywhere can join, if your firewall lets " + ports + " in";
  const std::string remedy = "let another player host, or use --relay";
  if (!findings.is_in_dht()) {
    return "only players on this LAN can join" +
           std::string(findings.contact.ipv6 ? ", and friends with IPv6 if your router lets them in" : "") +
           ", because " + describe_dht_fault(findings.has_nodes, findings.dht.answering > 0) + ". Also, " +
           router + ". For friends elsewhere, " + remedy;
  }
  if (findings.contact.is_symmetric()) {
    return "only some friends can join, which takes them a few seconds. You have a symmetric NAT, and " +
           router + ". If a friend cannot join, " + remedy;
  }
  return "most friends can join from anywhere, unless their network blocks UDP" +
         (findings.is_behind_another_nat() ? ". Note that " + router : "");
}

}  // namespace relan::reach
