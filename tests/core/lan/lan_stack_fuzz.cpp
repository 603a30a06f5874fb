// Runs a LanStack with peers that send arbitrary frames, and a front end that makes arbitrary valid calls.
#include <set>

#include "core/bytes/reader.h"
#include "core/bytes/text.h"
#include "core/lan/ip_layer.h"
#include "core/lan/names.h"
#include "support/fuzz_target.h"
#include "support/scripted_relay.h"

namespace relan::fuzz::lan_stack_fuzz {
namespace {

enum class Step : uint8_t { kFrame, kJoinOrLeave, kConnect, kUse, kClose, kWait, kCount };

// We are 10.0.0.2, and peers 0, 2 and 3 come and go.
constexpr std::array<room::Index, 3> kPeers = {0, 2, 3};

class Machine {
 public:
  Machine() { receive(test::hex("01 01 03")); }

  void run(Step step, uint8_t choice, ByteView bytes) {
    const room::Index peer = kPeers[choice % kPeers.size()];
    switch (step) {
      case Step::kFrame: receive_frame(peer, bytes); break;
      case Step::kJoinOrLeave:
        receive(Bytes{transport_.roster().contains(peer) ? uint8_t{3} : uint8_t{2}, peer});
        break;
      case Step::kConnect: connect(peer, Reader(bytes).u8()); break;
      case Step::kUse: use(choice, bytes); break;
      case Step::kClose: close(choice); break;
      default: now_ += std::chrono::milliseconds(100) * choice;
    }
    stack_.handle_timeout(now_);
    take_events();
    transport_.flush(now_);
    for (const Bytes& message : std::exchange(relay_.sent, {})) {
      check(lan::parse_frame(ByteView(message).subspan(1)).has_value());
    }
    check(stack_.streams().count() == streams_.size() && stack_.next_deadline() > now_);
    check_names();
  }

 private:
  void receive(ByteView message) {
    relay_.deliver(message);
    while (const auto event = transport_.poll_event(now_)) {
      stack_.handle_event(*event, now_);
      take_events();
    }
  }

  void receive_frame(room::Index peer, ByteView payload) {
    if (const auto frame = lan::parse_frame(payload)) {
      check(test::join({encode(frame->header).view(), frame->data}) == test::copy(payload));
    }
    receive(test::join({Bytes{0x10, peer}, payload}));
  }

  void take_events() {
    while (const auto event = stack_.poll_event()) {
      if (const auto* incoming = std::get_if<lan::StreamIncoming>(&*event)) streams_.push_back(incoming->id);
      if (const auto* datagram = std::get_if<lan::Datagram>(&*event)) {
        check(datagram->to.address == stack_.address() || lan::is_group(datagram->to.address));
        check(datagram->from.address != stack_.address() && datagram->data.size() <= lan::kMaxDatagram);
      }
    }
  }

  void connect(room::Index peer, uint8_t port) {
    const auto result = stack_.connect(port % 2, {lan::address_of(peer), 1}, now_);
    if (const auto* id = std::get_if<lan::StreamId>(&result)) streams_.push_back(*id);
  }

  void use(uint8_t choice, ByteView bytes) {
    if (streams_.empty()) return;
    lan::Streams& streams = stack_.streams();
    const lan::StreamId id = streams_[choice % streams_.size()];
    streams.accept(id, now_);
    streams.write(id, bytes.first(std::min(bytes.size(), streams.writable(id))), now_);
    streams.consume(id, std::min(bytes.size(), streams.unread(id).size()), now_);
    check(streams.urgent_marks(id).first().value_or(0) <= streams.unread(id).size());
    if (choice % 8 == 0 && streams.writable(id) > 0) streams.write_urgent(id, choice, now_);
    if (choice >= 200) streams.finish(id, now_);
  }

  void close(uint8_t choice) {
    if (streams_.empty()) return;
    const lan::StreamId id = streams_[choice % streams_.size()];
    stack_.streams().close(id, now_);
    std::erase(streams_, id);
  }

  void check_names() const {
    std::set<std::string> names = {to_lower(stack_.directory().name())};
    for (const auto& [index, entry] : stack_.directory().entries()) {
      if (!entry.name.empty()) {
        check(lan::is_valid_name(entry.name) && names.insert(to_lower(entry.name)).second);
      }
    }
  }

  Time now_ = Time(std::chrono::hours(1));
  test::ScriptedRelay relay_;
  transport::PeerTransport transport_{{relay_.dialer()}, {{.target = "/room"}}, {}, now_};
  lan::LanStack stack_{transport_, "me"};
  lan::IpLayer ip_{stack_, [this](const lan::IpPacket& packet) {
                     check(packet.ip.to == stack_.address() || lan::is_group(packet.ip.to));
                     check(packet.ip.from != stack_.address());
                   }};
  std::vector<lan::StreamId> streams_;
};

// The input is a list of steps, each an action, a choice of peer or stream, and length-prefixed bytes.
void body(ByteView input) {
  Machine machine;
  for (Reader script(input); script.remaining() > 0;) {
    const auto step = static_cast<Step>(script.u8() % static_cast<uint8_t>(Step::kCount));
    const uint8_t choice = script.u8();
    machine.run(step, choice, script.bytes(script.u8()));
  }
}

Bytes sample_frame(Random& random) {
  const auto kind = static_cast<lan::Kind>(random.one_in(4) ? random.pick({9, 9, 16}) : random.byte(18));
  const Ipv4 destination = random.one_in(6) ? kLimitedBroadcast : lan::address_of(1);
  Bytes data = test::hex(random.pick({"", "00 00 00 05", "00 01 00 00", "01", "03 68", "e0 00 00 01 68 69"}));
  if (kind == lan::Kind::kHello) {
    data = lan::encode_hello(random.pick({"me", "ME", "me-2", "me-3", "x", "x-4"}), text_of(data));
  }
  return test::join({lan::encode({destination, random.byte(2), 1, kind}).view(), data});
}

Bytes sample(Random& random) {
  Bytes script;
  for (size_t i = random.between(1, 50); i > 0; --i) {
    const uint8_t step = random.one_in(2) ? 0 : random.byte(static_cast<size_t>(Step::kCount));
    script.insert(script.end(), {step, random.byte()});
    append_counted(script, step == 0 ? sample_frame(random) : random.bytes(random.below(10)));
  }
  return script;
}

const Target kTarget("lan_stack", body, sample);

}  // namespace
}  // namespace relan::fuzz::lan_stack_fuzz
