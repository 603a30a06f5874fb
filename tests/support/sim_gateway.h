#pragma once

#include <map>

#include "apps/dosbox/gateway.h"
#include "support/bytes.h"
#include "support/sim_room.h"

namespace relan::test {

// Runs the DOSBox gateway in a simulated room. A client is identified by its UDP port on `machine`.
class SimGateway : public Node {
 public:
  explicit SimGateway(SimRoom& room)
      : room_(room),
        gateway_(
            {.node = {{room.dialer(path_)}, {SimRoom::url()}, "dos"},
             .send = [this](Endpoint to, ByteView datagram) { received[to.port].push_back(copy(datagram)); },
             .on_client = [](const dosbox::ClientChanged&) {},
             .on_member = [](const lan::MemberChanged&) {},
             .on_failure = [this](const link::Failure& why) { failures.push_back(why.kind); }},
            room.now()) {}

  void send_from(uint16_t client, ByteView datagram) {
    gateway_.handle_datagram({machine, client}, datagram, room_.now());
  }
  void register_client(uint16_t client) {
    send_from(client, ipx::encode({.to = {.socket = ipx::kEchoSocket}}));
  }
  void remove(uint16_t client) { gateway_.remove({machine, client}, room_.now()); }

  [[nodiscard]] const dosbox::Gateway& gateway() const { return gateway_; }
  void run(Time now) override { gateway_.run(now); }
  [[nodiscard]] Time next_deadline() const override { return gateway_.next_deadline(); }

  Ipv4 machine = kLoopback;
  std::map<uint16_t, std::vector<Bytes>> received;  // what each client has received, by port
  std::vector<link::Failure::Kind> failures;

 private:
  SimRoom& room_;
  Path path_;
  dosbox::Gateway gateway_;
};

}  // namespace relan::test
