#include "core/link/host_link.h"

#include <gmock/gmock.h>

#include <map>
#include <utility>

#include "support/bytes.h"

namespace relan::link::host_link_test {
namespace {

using std::chrono::milliseconds;
using testing::HasSubstr;
using Kind = Failure::Kind;

// What a connection to one address does.
struct Fate {
  Link::State state = Link::State::kConnecting;
  std::optional<Failure> failure;
  Bytes first_message{0x09};  // CHALLENGE
};

class FatedLink final : public Link {
 public:
  explicit FatedLink(const Fate& fate) : fate_(fate) {}

  [[nodiscard]] State state() const override { return fate_.state; }
  [[nodiscard]] const std::optional<Failure>& failure() const override { return fate_.failure; }
  std::optional<ByteView> receive() override {
    if (fate_.state != State::kOpen || std::exchange(has_spoken_, true)) return std::nullopt;
    return fate_.first_message;
  }
  [[nodiscard]] Time last_received() const override { return {}; }
  [[nodiscard]] bool has_space() const override { return true; }
  void send(ByteView /*message*/) override {}
  void flush() override {}
  void close() override {}
  void handle_timeout(Time /*now*/) override {}
  [[nodiscard]] Time next_deadline() const override { return kNever; }

 private:
  const Fate& fate_;
  bool has_spoken_ = false;
};

struct ScriptedTunnel final : Tunnel {
  Search request() override {
    ++requests;
    return search;
  }
  [[nodiscard]] std::optional<Route> route() const override { return open; }
  void yield_to_datagrams() override {}
  void note(Event event) override { last_event = event; }

  Search search{.obstacle = "The obstacle."};
  std::optional<Route> open;
  size_t requests = 0;
  std::optional<Event> last_event;
};

class HostLink : public testing::Test {
 protected:
  void dial(bool with_tunnel = true) {
    const auto dialer = [this](const Url& url) {
      EXPECT_THAT(url.target, testing::EndsWith("?create=0"));
      return std::make_unique<FatedLink>(fates[url.host]);
    };
    link = dialer_for({.dialer = dialer, .tunnel = with_tunnel ? tunnel : nullptr}, invite)(invite.url);
  }

  void run_for(Duration time) {
    for (const Time end = now + time; now < end; now = std::min(end, link->next_deadline())) {
      link->handle_timeout(now);
      link->receive();
      ASSERT_GT(link->next_deadline(), now);
    }
  }

  void fail(const std::string& host, Kind kind) {
    fates[host] = {Link::State::kClosed, Failure{kind, "why"}};
  }

  Invite invite =
      Invite::hosted(room::RoomSecret(test::noise(16)),
                     {IpEndpoint::of({ipv4(11, 0, 0, 1), 9000}), IpEndpoint::of({ipv4(10, 0, 0, 1), 9000})});
  std::shared_ptr<ScriptedTunnel> tunnel = std::make_shared<ScriptedTunnel>();
  std::map<std::string, Fate> fates;
  std::unique_ptr<Link> link;
  Time now;
};

TEST_F(HostLink, AsksForNoTunnelIfAnAddressAnswersSoon) {
  fail("10.0.0.1", Kind::kRefused);
  dial();
  run_for(kPublicHeadStart - milliseconds(50));
  fates["11.0.0.1"].state = Link::State::kOpen;
  run_for(2 * kHostTimeout);
  EXPECT_EQ(link->state(), Link::State::kOpen);
  EXPECT_EQ(tunnel->requests, 0U);
  EXPECT_FALSE(link->yield_to_datagrams());
  EXPECT_EQ(tunnel->last_event, Tunnel::Event::kOpenedDirectly);
}

TEST_F(HostLink, OpensThroughATunnelAndNamesItsFarEnd) {
  dial();
  run_for(2 * kPublicHeadStart);
  EXPECT_GT(tunnel->requests, 0U);
  const IpEndpoint host = IpEndpoint::of({ipv4(11, 0, 0, 2), 7});
  tunnel->open = {.session = 1, .is_alive = true, .tcp = IpEndpoint::of({kLoopback, 1}), .host = host};
  fates["127.0.0.1"].state = Link::State::kOpen;
  run_for(milliseconds(50));
  EXPECT_EQ(link->state(), Link::State::kOpen);
  EXPECT_EQ(link->relay_addresses(), std::vector{host});
  EXPECT_TRUE(link->yield_to_datagrams());
}

TEST_F(HostLink, IgnoresAnotherServerAndTriesTheAddressFromTheDht) {
  fates["10.0.0.1"] = {.state = Link::State::kOpen, .first_message = {0x01}};
  tunnel->search.address = IpEndpoint::of({ipv4(11, 0, 0, 2), 9000});
  fates["11.0.0.2"].state = Link::State::kOpen;
  dial();
  run_for(kPublicHeadStart);
  EXPECT_EQ(link->state(), Link::State::kConnecting);
  run_for(kPublicHeadStart);
  EXPECT_EQ(link->state(), Link::State::kOpen);
}

TEST_F(HostLink, FailsWithTheObstacleAndSoonerIfHopeless) {
  for (const Duration timeout : {kHostTimeout, kHopelessTimeout}) {
    tunnel->search.is_hopeless = timeout == kHopelessTimeout;
    dial();
    run_for(timeout - milliseconds(50));
    EXPECT_EQ(link->state(), Link::State::kConnecting);
    run_for(milliseconds(100));
    EXPECT_THAT(explain(link->failure().value(), invite.url),
                HasSubstr(". The obstacle. Let another player host"));
  }
}

TEST_F(HostLink, TakesARefusalAsFinalOnlyFromEveryAddress) {
  for (const Kind kind : {Kind::kUnreachable, Kind::kRefused}) {
    fail("10.0.0.1", Kind::kRefused);
    fail("11.0.0.1", kind);
    dial(/*with_tunnel=*/false);
    run_for(milliseconds(1));
    EXPECT_EQ(link->failure().value().kind, kind);
  }
}

}  // namespace
}  // namespace relan::link::host_link_test
