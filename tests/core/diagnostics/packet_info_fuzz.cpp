// Arbitrary frames must produce complete pcap records, a printable trace, and a bounded number of hints.
#include "apps/launcher/common/messages.h"
#include "core/bytes/little_endian.h"
#include "core/diagnostics/advisor.h"
#include "core/diagnostics/capture.h"
#include "core/diagnostics/captured.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::packet_info_fuzz {
namespace {

// The input is a list of steps, each a sender and a length-prefixed frame.
void body(ByteView input) {
  diagnostics::Capture capture;
  diagnostics::Advisor advisor(
      [](const diagnostics::Hint& hint) { check(is_printable(launcher::describe(hint))); });
  Time now;
  for (Reader script(input); script.remaining() > 0; advisor.handle_timeout(now += std::chrono::seconds(1))) {
    const uint8_t sender = script.u8() % 2;
    const auto frame = lan::parse_frame(script.bytes(script.u8()));
    const auto seen =
        frame ? diagnostics::PacketInfo::of(ipv4(10, 0, 0, sender), sender == 1, *frame, {}) : std::nullopt;
    if (!seen) continue;
    advisor.observe(*seen, true, now);
    check(is_printable(seen->trace(2, {})));
    const Bytes record = capture.record(*seen, {});
    const ByteView ethernet = ByteView(record).subspan(16);
    check(LittleReader(ByteView(record).subspan(8)).u32() == ethernet.size());
    const auto udp = diagnostics::find_udp(diagnostics::Framing::kEthernet, ethernet);
    check(udp.has_value() == (seen->protocol == diagnostics::PacketInfo::Protocol::kUdp && !seen->ipv6));
    check(!udp || (udp->to == seen->to && std::ranges::equal(udp->data, seen->data)));
  }
  advisor.finish(false, now);
  check(advisor.hints().size() <= diagnostics::Advisor::kMaxHints);
}

Bytes sample(Random& random) {
  Bytes script;
  for (size_t i = random.between(1, 30); i > 0; --i) {
    const Ipv4 to = random.one_in(4) ? kLimitedBroadcast : ipv4(10, 0, 0, random.byte(2));
    const lan::Head head =
        lan::encode({to, random.byte(2), random.byte(2), static_cast<lan::Kind>(random.byte(17))});
    script.push_back(random.byte());
    const Bytes flags = random.one_in(3) ? Bytes{static_cast<uint8_t>(0x80 + random.byte(4))} : Bytes();
    append_counted(script, test::join({head.view(), flags, Bytes(random.below(7), random.byte(6))}));
  }
  return script;
}

const Target kTarget("packet_info", body, sample);

}  // namespace
}  // namespace relan::fuzz::packet_info_fuzz
