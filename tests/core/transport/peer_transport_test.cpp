// The order of a PeerTransport's events, and the ids that they carry.
#include "core/transport/peer_transport.h"

#include <gmock/gmock.h>

#include "support/scripted_relay.h"

namespace relan::test::peer_transport_test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// "ID@INDEX"
std::string name_of(const transport::Peer& peer) {
  return std::to_string(peer.id) + "@" + std::to_string(peer.member.index);
}

std::string describe(const transport::Event& event) {
  if (const auto* entered = std::get_if<transport::RoomEntered>(&event)) {
    std::string text = "entered with";
    for (const transport::Peer& peer : entered->peers) text.append(" ").append(name_of(peer));
    return text + " and " + std::to_string(entered->unlisted) + " unlisted";
  }
  if (const auto* joined = std::get_if<transport::PeerJoined>(&event))
    return name_of(joined->peer) + (joined->was_unlisted ? " was here" : " joined");
  if (const auto* left = std::get_if<transport::PeerLeft>(&event)) return name_of(left->peer) + " left";
  if (const auto* message = std::get_if<transport::Message>(&event))
    return name_of(message->from) + " sent " + spaced(message->payload);
  return std::holds_alternative<transport::Ended>(event) ? "ended" : "other";
}

class Transport : public testing::Test {
 protected:
  // Delivers stock relay messages, given in hex, and returns the events that they cause.
  Lines receive(std::initializer_list<std::string_view> messages) {
    for (const std::string_view message : messages) relay.deliver(hex(message));
    Lines events;
    while (const auto event = peers.poll_event(now)) events.push_back(describe(*event));
    return events;
  }

  Time now = Time(std::chrono::hours(1));
  ScriptedRelay relay;
  transport::PeerTransport peers{{relay.dialer()}, {{.target = "/room"}}, {}, now};
};

TEST_F(Transport, ANewPeerAtAReusedIndexHasANewId) {
  EXPECT_THAT(
      receive({"01 01 02", "10 00 aa", "03 00", "02 00", "10 00 bb"}),
      ElementsAre("entered with 1@0 and 0 unlisted", "1@0 sent aa", "1@0 left", "2@0 joined", "2@0 sent bb"));
}

TEST_F(Transport, AnUnlistedPeerIsAnnouncedBeforeItsFirstEvent) {
  EXPECT_THAT(receive({"01 00 03", "10 05 aa", "10 05 bb", "03 07"}),
              ElementsAre("entered with and 2 unlisted", "1@5 was here", "1@5 sent aa", "1@5 sent bb",
                          "2@7 was here", "2@7 left"));
}

TEST_F(Transport, EndsOnceAndAsksToBePolledUntilThen) {
  receive({"01 00 01"});
  peers.abandon();
  EXPECT_LE(peers.next_deadline(), now);
  EXPECT_THAT(receive({}), ElementsAre("ended"));
  EXPECT_THAT(receive({}), IsEmpty());
  EXPECT_EQ(peers.next_deadline(), kNever);
}

TEST_F(Transport, AbandoningDiscardsAMessageThatWaitsForItsPeersAnnouncement) {
  receive({"01 00 02"});
  relay.deliver(hex("10 05 aa"));
  EXPECT_EQ(describe(peers.poll_event(now).value()), "1@5 was here");
  peers.abandon();
  EXPECT_THAT(receive({}), ElementsAre("ended"));
}

}  // namespace
}  // namespace relan::test::peer_transport_test
