// A parsed InputHistory must survive re-encoding, and must contain every frame that it reports as complete.
#include "core/netcode/match.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::match_log_fuzz {
namespace {

using netcode::InputHistory;

void body(ByteView input) {
  const auto loaded = netcode::Match::load(test::join({bytes_of("relan replay\n"), input}), "");
  check(loaded.index() == 0 || is_printable(std::get<std::string>(loaded)));

  LittleReader reader(input);
  const auto log = InputHistory::read(reader);
  if (!log) return;
  Bytes written;
  LittleWriter writer(written);
  log->write(writer);
  LittleReader again(written);
  check(InputHistory::read(again) == log);
  netcode::InputFrame frame;
  for (uint32_t number = 0; number < std::min(log->complete(), 1000U); ++number) {
    log->fill(number, frame);
    check(frame.present >> log->settings.max_players == 0 && (frame.joined & ~frame.present) == 0);
  }
}

Bytes sample(Random& random) {
  InputHistory log({.words = static_cast<uint8_t>(random.between(1, 4)), .max_players = 4});
  for (uint8_t slot = 0; slot < 3; ++slot) {
    const uint32_t start = random.byte(9);
    netcode::PlayerSpan& span =
        log.spans.emplace_back(netcode::PlayerSpan{slot, slot, 1, "x", start, start, random.one_in(2)});
    for (size_t i = random.below(20); i > 0; --i) log.append(span, std::array<uint32_t, 4>{random.byte(2)});
  }
  Bytes bytes;
  LittleWriter writer(bytes);
  log.write(writer);
  return bytes;
}

const Target kTarget("match_log", body, sample);

}  // namespace
}  // namespace relan::fuzz::match_log_fuzz
