#pragma once

#include <deque>

#include "core/lan/lan_node.h"
#include "support/bytes.h"
#include "support/sim_internet.h"

namespace relan::test {

// A machine on a simulated LAN: a LanNode and a minimal front end. Streams are serviced only on an event or a
// call from the test, so a missing event shows as a hang.
class SimMember : public Node {
 public:
  struct Datagram {
    Endpoint from;
    Endpoint to;
    Bytes data;
    Time arrival;
  };

  struct Socket {
    lan::StreamId id = 0;
    ByteQueue unsent;
    Bytes received;
    bool reading = true;
    bool finishing = false;  // half-close once `unsent` is empty
    bool closed = false;
  };

  enum class Answer : uint8_t { kAccept, kRefuse, kIgnore };

  SimMember(SimRoom& room, std::string name, const Shape& shape = {}, uint16_t hold_seconds = 30);
  // Joins the keyed room of SimInternet::invite().
  SimMember(SimRoom& room, std::string name, SimInternet& internet, Home& home);
  // `options` has a network that does not use path().
  SimMember(SimRoom& room, const lan::LanNode::Options& options) : room_(room), node_(options, room.now()) {}

  lan::LanStack::Sent send(uint16_t source_port, Endpoint to, ByteView data) {
    return node_.stack().send_datagram(source_port, to, data, room_.now());
  }

  // Requires the connection attempt to start. Use stack().connect() to test failures.
  Socket& connect(uint16_t source_port, Endpoint to);
  void write(Socket& socket, ByteView data);
  void finish(Socket& socket);
  void set_reading(Socket& socket, bool reading);
  void close(Socket& socket);
  [[nodiscard]] lan::Streams::State state(const Socket& socket) { return streams().state(socket.id); }

  // Returns the member changes since the last call, such as "joined 10.0.0.2 bob".
  Lines take_member_changes() { return std::exchange(news_, {}); }

  lan::LanStack& stack() { return node_.stack(); }
  lan::Streams& streams() { return node_.stack().streams(); }
  transport::Transport& transport() { return node_.transport(); }
  lan::LanNode& node() { return node_; }
  Wire& wire() { return *path_.wires.back(); }
  // Cuts the link permanently, and runs until the relay's hold expires.
  void vanish();
  Path& path() { return path_; }
  [[nodiscard]] Ipv4 address() { return node_.stack().address(); }
  [[nodiscard]] uint64_t dropped(lan::Drop drop) { return node_.stack().drops()[drop]; }

  void run(Time now) override;
  [[nodiscard]] Time next_deadline() const override;

  Answer answer = Answer::kAccept;  // to incoming streams
  std::deque<Socket> sockets;       // in the order they were made or accepted
  std::vector<lan::MembershipChanged> membership_changes;
  std::vector<Datagram> datagrams;
  std::vector<Datagram> echo_replies;
  std::vector<std::pair<uint8_t, Bytes>> ipx;  // packet types and data

 private:
  void handle_incoming(lan::StreamId id);
  void pump(Socket& socket);

  SimRoom& room_;
  Path path_;
  lan::LanNode node_;
  Lines news_;
};

// Adds a member, and runs until the hellos have been exchanged.
SimMember& add_member(SimRoom& room, std::string name, const Shape& shape = {});

}  // namespace relan::test
