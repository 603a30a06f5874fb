#include "core/netcode/input_history.h"

#include <algorithm>

namespace relan::netcode {
namespace {

// Run-length encodes the inputs, because a player holds the same keys for many frames.
void write_inputs(const PlayerSpan& span, size_t words, LittleWriter& writer) {
  for (std::span<const uint32_t> rest = span.inputs; !rest.empty();) {
    const auto input = rest.first(words);
    uint8_t run = 0;
    for (; run < UINT8_MAX && !rest.empty() && std::ranges::equal(rest.first(words), input); ++run)
      rest = rest.subspan(words);
    writer.u8(run);
    for (const uint32_t word : input) writer.u32(word);
  }
}

bool read_inputs(const InputHistory& log, uint32_t frames, LittleReader& reader, PlayerSpan& span) {
  while (frames > 0) {
    const uint8_t run = reader.u8();
    std::array<uint32_t, kMaxWords> input{};
    for (size_t i = 0; i < log.settings.words; ++i) input[i] = reader.u32();
    if (run == 0 || run > frames || !reader.ok()) return false;
    for (size_t i = 0; i < run; ++i) log.append(span, input);
    frames -= run;
  }
  return true;
}

}  // namespace

bool Settings::is_valid() const {
  return version.size() <= kMaxText && words >= 1 && words <= kMaxWords && max_players >= 1 &&
         max_players <= kMaxPlayers && start_with <= max_players && delay <= kMaxDelay && rate >= 1 &&
         rate <= 1000 && hash_interval >= 1 && hash_interval <= kMaxHashInterval;
}

void InputHistory::write(LittleWriter& writer) const {
  writer.blob(bytes_of(settings.version)).u8(settings.words).u8(settings.max_players).u8(settings.start_with);
  writer.u8(settings.delay).u16(settings.rate).u16(settings.hash_interval).u32(settings.seed);
  writer.u16(static_cast<uint16_t>(spans.size()));
  for (const PlayerSpan& span : spans) {
    writer.u8(span.slot).u8(span.index).u32(span.ticket).blob(bytes_of(span.name));
    writer.u32(span.start).u32(span.end).u8(span.open ? 1 : 0);
    write_inputs(span, settings.words, writer);
  }
}

std::optional<InputHistory> InputHistory::read(LittleReader& reader) {
  InputHistory log({std::string(text_of(reader.blob(kMaxText))), reader.u8(), reader.u8(), reader.u8(),
                    reader.u8(), reader.u16(), reader.u16(), reader.u32()});
  const size_t count = reader.u16();
  if (!reader.ok() || !log.settings.is_valid() || count > kMaxSpans) return std::nullopt;
  while (log.spans.size() < count) {
    PlayerSpan span{reader.u8(), reader.u8(), reader.u32(), std::string(text_of(reader.blob(kMaxText))),
                    reader.u32()};
    const uint32_t end = reader.u32();
    span.end = span.start;
    span.open = reader.u8() != 0;
    const auto free = log.free_from(span.slot);
    const bool twice = span.open && log.find_open(span.index) != nullptr;
    if (!reader.ok() || !free || span.start < *free || end < span.start || end > log.max_frames() || twice)
      return std::nullopt;
    if (!read_inputs(log, end - span.start, reader, span)) return std::nullopt;
    log.spans.push_back(std::move(span));
  }
  return log;
}

uint32_t InputHistory::complete() const {
  uint32_t slowest = UINT32_MAX;
  uint32_t last = 0;
  for (const PlayerSpan& span : spans) {
    if (span.open) slowest = std::min(slowest, span.end);
    if (span.end > span.start) last = std::max(last, span.end);
  }
  return std::min(slowest, last);
}

bool InputHistory::has_started() const {
  return std::ranges::any_of(spans, [](const PlayerSpan& span) { return span.end > 0; });
}

void InputHistory::fill(uint32_t number, InputFrame& frame) const {
  frame = {number};
  for (const PlayerSpan& span : spans) {
    const Slots bit = Slots{1} << span.slot;
    if (number == span.end) frame.left |= bit;
    if (number < span.start || number >= span.end) continue;
    frame.present |= bit;
    if (number == span.start) frame.joined |= bit;
    std::copy_n(&span.inputs[size_t{number - span.start} * settings.words], settings.words,
                frame.inputs[span.slot].begin());
  }
}

std::optional<uint32_t> InputHistory::free_from(uint8_t slot) const {
  uint32_t from = 0;
  for (const PlayerSpan& span : spans) {
    if (span.slot == slot && span.open) return std::nullopt;
    if (span.slot == slot) from = span.end;
  }
  return slot < settings.max_players ? std::optional(from) : std::nullopt;
}

PlayerSpan* InputHistory::find_open(Index index) {
  const auto found =
      std::ranges::find_if(spans, [&](const PlayerSpan& span) { return span.open && span.index == index; });
  return found == spans.end() ? nullptr : &*found;
}

const PlayerSpan* InputHistory::leader() const {
  const auto found = std::ranges::find_if(spans, &PlayerSpan::open);
  return found == spans.end() ? nullptr : &*found;
}

const PlayerSpan* InputHistory::find_slot(uint8_t slot, uint32_t frame) const {
  const auto found = std::ranges::find_if(
      spans, [&](const PlayerSpan& span) { return span.slot == slot && (span.open || frame < span.end); });
  return found == spans.end() ? nullptr : &*found;
}

void InputHistory::append(PlayerSpan& span, std::span<const uint32_t> words) const {
  for (const uint32_t word : words.first(settings.words)) span.inputs.push_back(word);
  ++span.end;
}

// Erases spans without inputs. The player may have left before its admission, so not all logs have the span.
void InputHistory::close(Index index) {
  if (PlayerSpan* span = find_open(index)) span->open = false;
  std::erase_if(spans, [](const PlayerSpan& span) { return !span.open && span.start == span.end; });
}

void InputHistory::truncate(uint32_t frames) {
  for (PlayerSpan& span : spans) {
    span.open = false;
    span.end = std::max(span.start, std::min(span.end, frames));
    span.inputs.resize(size_t{span.end - span.start} * settings.words);
  }
}

}  // namespace relan::netcode
