// Saves and loads a Match as a replay file. docs/contributors/protocol.md has the format.
#include "core/bytes/checksum.h"
#include "core/bytes/text.h"
#include "core/netcode/match.h"

namespace relan::netcode {
namespace {

constexpr std::string_view kMagic = "relan replay\n";
constexpr uint16_t kFormat = 1;

}  // namespace

Bytes Match::save() const {
  InputHistory played = log_;
  played.truncate(static_cast<uint32_t>(detector_.own().size()));
  played.close(0);  // removes each PlayerSpan (one player's run of frames) that has no inputs left
  Bytes replay;
  LittleWriter writer(replay);
  writer.bytes(bytes_of(kMagic)).u16(kFormat);
  played.write(writer);
  for (uint32_t frame = 0; frame < played.complete(); ++frame) writer.u32(detector_.own()[frame]);
  writer.u32(fnv1a(replay));
  return replay;
}

std::variant<std::unique_ptr<Match>, std::string> Match::load(ByteView replay, std::string_view version) {
  const char* const damaged = "the replay is damaged or cut short. Get another copy of it.";
  LittleReader reader(replay);
  if (text_of(reader.bytes(kMagic.size())) != kMagic) return "that is not a replay. Check the file's name.";
  if (const uint16_t format = reader.u16(); reader.ok() && format != kFormat)
    return "the replay has format " + std::to_string(format) + ". Open it with a newer build of the game.";
  if (reader.remaining() < 4 || LittleReader(replay.last(4)).u32() != fnv1a(replay.first(replay.size() - 4)))
    return damaged;
  auto log = InputHistory::read(reader);
  if (!log || log->leader() != nullptr || reader.remaining() != 4 * (size_t{log->complete()} + 1))
    return damaged;
  if (log->settings.version != version) {
    return "the replay is of version '" + printable(log->settings.version) + "' of the game, and this is '" +
           printable(version) + "'. Open it with that version.";
  }
  auto match = std::make_unique<Match>();
  match->log_ = std::move(*log);
  match->has_log_ = true;
  for (uint32_t frame = 0; reader.remaining() > 4; ++frame)
    match->detector_.add(DesyncDetector::kRecording, frame, reader.u32());
  return match;
}

}  // namespace relan::netcode
