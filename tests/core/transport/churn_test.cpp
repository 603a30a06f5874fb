// Members join, send, stall and vanish at random. The delivery guarantees must hold for every seed.
#include <gtest/gtest.h>

#include "support/sim_member.h"

namespace relan::test::churn_test {
namespace {

using namespace std::chrono_literals;

class Churn {
 public:
  explicit Churn(uint64_t seed)
      : random_(seed), stock_(seed % 4 == 0), room_({.seed = seed, .stock_relay = stock_}) {}

  void step() {
    const size_t action = random_.below(20);
    if (living_.size() < 2 || (action < 2 && living_.size() < 6)) {
      add();
    } else if (action == 2) {
      remove();
    } else if (action == 3) {
      anyone().wire().down.set_stalled(random_.one_in(2));
    } else if (action == 4 && !stock_) {
      if (SimMember& member = anyone(); member.stack().online()) member.path().cut();
    } else if (action < 9) {
      start_stream();
    } else {
      send_datagram();
    }
    room_.run_for(Duration(random_.below(20'000)));
  }

  void finish() {
    for (SimMember* member : living_) member->wire().set_stalled(false);
    room_.run_for(35s);
    EXPECT_EQ(room_.relay().member_count(), living_.size());
    for (SimMember* member : all_) {
      // A client counts data from before its sender's JOIN or after its LEAVE as unknown.
      EXPECT_EQ(member->transport().drops()[room::Drop::kUnknownMessage], 0U);
      EXPECT_EQ(member->dropped(lan::Drop::kMalformedFrame) + member->dropped(lan::Drop::kStreamOverrun), 0U);
      check_datagrams(*member);
      for (const SimMember::Socket& socket : member->sockets) check_stream(*member, socket);
    }
    for (SimMember* member : living_) {
      EXPECT_EQ(member->stack().directory().entries().size(), living_.size() - 1);
      EXPECT_TRUE(member->stack().directory().all_sent_hello());
    }
  }

  [[nodiscard]] size_t completed() const { return completed_; }

 private:
  // A stream's contents derive from its source port, so that the receiver can check them.
  static Bytes contents(uint16_t port) { return noise(port * size_t{7919} % 70'000, port); }

  SimMember& anyone() { return *living_[random_.below(living_.size())]; }

  void add() {
    const Shape shape{.delay = Duration(random_.below(30'000)),
                      .jitter = Duration(random_.below(10'000)),
                      .bytes_per_second = random_.pick<size_t>({0, 300'000, 2'000'000}),
                      .max_chunk = random_.pick<size_t>({300, 1500, 16'000})};
    all_.push_back(&room_.add<SimMember>("pc", shape));
    living_.push_back(all_.back());
  }

  void remove() {
    SimMember& member = anyone();
    std::erase(living_, &member);
    member.wire().set_stalled(false);
    if (random_.one_in(2)) {
      member.path().go_down();
      member.path().cut();
    } else {
      member.transport().leave(room_.now());
    }
  }

  void start_stream() {
    SimMember& from = anyone();
    const auto result = from.stack().connect(++last_port_, {anyone().address(), 0}, room_.now());
    if (!std::holds_alternative<lan::StreamId>(result)) return;
    SimMember::Socket& socket = from.sockets.emplace_back(SimMember::Socket{std::get<lan::StreamId>(result)});
    from.write(socket, contents(last_port_));
    from.finish(socket);
  }

  void send_datagram() {
    const Ipv4 to = random_.pick({anyone().address(), kLimitedBroadcast, lan::kSubnetBroadcast});
    ++last_port_;
    anyone().send(last_port_, {to, 0}, noise(random_.below(3000), last_port_));
  }

  static void check_datagrams(const SimMember& member) {
    std::map<uint16_t, int> times;
    for (const SimMember::Datagram& datagram : member.datagrams) {
      EXPECT_TRUE(datagram.data == noise(datagram.data.size(), datagram.from.port));
      EXPECT_EQ(++times[datagram.from.port], 1);
    }
  }

  // A stream either completes or is reset, and never hangs.
  void check_stream(SimMember& member, const SimMember::Socket& socket) {
    const lan::Streams::Key key = member.streams().key(socket.id);
    const bool open = member.state(socket) == lan::Streams::State::kOpen;
    if (key.local_port != 0) {
      EXPECT_TRUE(!open || socket.unsent.empty());
      return;
    }
    Bytes expected = contents(key.remote_port);
    if (open || member.streams().peer_finished(socket.id)) {
      ++completed_;
    } else {
      expected.resize(std::min(expected.size(), socket.received.size()));
    }
    EXPECT_TRUE(socket.received == expected) << "the stream from port " << key.remote_port;
  }

  Random random_;
  bool stock_;
  SimRoom room_;
  std::vector<SimMember*> all_;
  std::vector<SimMember*> living_;
  uint16_t last_port_ = 0;
  size_t completed_ = 0;
};

TEST(Churn, JoinsPrecedeDataAndStreamsStayIntact) {
  size_t completed = 0;
  for (uint64_t seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Churn churn(seed);
    for (int i = 0; i < 120; ++i) churn.step();
    churn.finish();
    completed += churn.completed();
  }
  EXPECT_GT(completed, 500U);
}

}  // namespace
}  // namespace relan::test::churn_test
