#include "support/keyed_player.h"

namespace relan::test {

class KeyedPlayer::TappedLink final : public link::Link {
 public:
  TappedLink(KeyedPlayer& player, std::unique_ptr<Link> inner) : player_(player), inner_(std::move(inner)) {}

  std::optional<ByteView> receive() override {
    if (!player_.injected.empty()) {
      current_ = std::move(player_.injected.front());
      player_.injected.pop_front();
      return current_;
    }
    while (const auto message = inner_->receive()) {
      player_.link_input.push_back(copy(*message));
      if (!player_.drops_input || !player_.drops_input(*message)) return message;
    }
    return std::nullopt;
  }

  void send(ByteView message) override {
    player_.link_output.push_back(copy(message));
    inner_->send(message);
  }

  [[nodiscard]] State state() const override { return inner_->state(); }
  [[nodiscard]] const std::optional<link::Failure>& failure() const override { return inner_->failure(); }
  [[nodiscard]] Time last_received() const override { return inner_->last_received(); }
  [[nodiscard]] bool has_space() const override { return inner_->has_space(); }
  [[nodiscard]] std::vector<IpEndpoint> relay_addresses() const override {
    return player_.is_proxied_ ? std::vector<IpEndpoint>() : std::vector{SimInternet::relay_address()};
  }
  void flush() override { inner_->flush(); }
  void close() override { inner_->close(); }
  void handle_timeout(Time now) override { inner_->handle_timeout(now); }
  [[nodiscard]] Time next_deadline() const override { return inner_->next_deadline(); }

 private:
  KeyedPlayer& player_;
  std::unique_ptr<Link> inner_;
  Bytes current_;
};

KeyedPlayer::KeyedPlayer(SimRoom& room, SimInternet& internet, Home& own_home, const Options& options)
    : home(own_home),
      path{{.delay = own_home.delay, .jitter = {}}},
      transport(make_network(internet, options), options.invite, options.connection, room.now()),
      room_(room),
      is_proxied_(options.is_proxied) {}

link::Network KeyedPlayer::make_network(SimInternet& internet, const Options& options) {
  link::Network network = internet.network(home, path);
  network.dialer = [this, inner = network.dialer](const link::Url& url) {
    return std::make_unique<TappedLink>(*this, inner(url));
  };
  network.direct = options.direct;
  if (!options.has_udp) network.open_udp = nullptr;
  return network;
}

bool KeyedPlayer::send(room::Class message_class, room::Index to, ByteView payload) {
  return transport.send(message_class, to, {}, payload, room_.now());
}

Lines KeyedPlayer::take_texts() {
  Lines texts;
  for (const Received& message : std::exchange(received, {})) texts.emplace_back(text_of(message.payload));
  return texts;
}

void KeyedPlayer::run(Time now) {
  if (is_stopped) return;
  while (const auto event = transport.poll_event(now)) {
    if (const auto* message = std::get_if<transport::Message>(&*event)) {
      received.push_back({message->from.member.index, message->message_class, copy(message->payload), now});
    } else if (const auto* joined = std::get_if<transport::PeerJoined>(&*event)) {
      events.push_back("joined " + std::to_string(joined->peer.member.index));
    } else if (const auto* left = std::get_if<transport::PeerLeft>(&*event)) {
      events.push_back("left " + std::to_string(left->peer.member.index));
    } else if (const auto* link = std::get_if<transport::LinkChanged>(&*event)) {
      events.emplace_back(link->down ? "link down" : "link up");
    } else if (std::holds_alternative<transport::RoomEntered>(*event)) {
      events.emplace_back("entered");
    } else if (!std::holds_alternative<transport::PeerPresence>(*event)) {
      events.emplace_back(std::holds_alternative<transport::Ended>(*event) ? "ended" : "exited");
    }
  }
  transport.flush(now);
}

KeyedPlayer& KeyedRoom::join(Nat nat, const KeyedPlayer::Options& options) {
  KeyedPlayer& player = add(nat, options);
  room.run_for(std::chrono::seconds(1));
  return player;
}

}  // namespace relan::test
