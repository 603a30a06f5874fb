#include "core/netcode/input_history.h"

#include <algorithm>

namespace relan::netcode {
namespace {

// A player holds the same keys for many frames, so inputs are written as runs.
void write_inputs(const Stint& stint, size_t words, LittleWriter& writer) {
  for (std::span<const uint32_t> rest = stint.inputs; !rest.empty();) {
    const auto input = rest.first(words);
    uint8_t run = 0;
    for (; run < UINT8_MAX && !rest.empty() && std::ranges::equal(rest.first(words), input); ++run)
      rest = rest.subspan(words);
    writer.u8(run);
    for (const uint32_t word : input) writer.u32(word);
  }
}

bool read_inputs(const InputHistory& log, uint32_t frames, LittleReader& reader, Stint& stint) {
  while (frames > 0) {
    const uint8_t run = reader.u8();
    std::array<uint32_t, kMaxWords> input{};
    for (size_t i = 0; i < log.settings.words; ++i) input[i] = reader.u32();
    if (run == 0 || run > frames || !reader.ok()) return false;
    for (size_t i = 0; i < run; ++i) log.append(stint, input);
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
  writer.blob(bytes_of(settings.version))
      .u8(settings.words)
      .u8(settings.max_players)
      .u8(settings.start_with)
      .u8(settings.delay);
  writer.u16(settings.rate)
      .u16(settings.hash_interval)
      .u32(settings.seed)
      .u16(static_cast<uint16_t>(stints.size()));
  for (const Stint& stint : stints) {
    writer.u8(stint.slot).u8(stint.index).u32(stint.ticket).blob(bytes_of(stint.name));
    writer.u32(stint.start).u32(stint.end).u8(stint.open ? 1 : 0);
    write_inputs(stint, settings.words, writer);
  }
}

std::optional<InputHistory> InputHistory::read(LittleReader& reader) {
  InputHistory log({std::string(text_of(reader.blob(kMaxText))), reader.u8(), reader.u8(), reader.u8(),
                    reader.u8(), reader.u16(), reader.u16(), reader.u32()});
  const size_t count = reader.u16();
  if (!reader.ok() || !log.settings.is_valid() || count > kMaxStints) return std::nullopt;
  while (log.stints.size() < count) {
    Stint stint{reader.u8(), reader.u8(), reader.u32(), std::string(text_of(reader.blob(kMaxText))),
                reader.u32()};
    const uint32_t end = reader.u32();
    stint.end = stint.start;
    stint.open = reader.u8() != 0;
    const auto free = log.free_from(stint.slot);
    const bool twice = stint.open && log.find_open(stint.index) != nullptr;
    if (!reader.ok() || !free || stint.start < *free || end < stint.start || end > log.max_frames() || twice)
      return std::nullopt;
    if (!read_inputs(log, end - stint.start, reader, stint)) return std::nullopt;
    log.stints.push_back(std::move(stint));
  }
  return log;
}

uint32_t InputHistory::complete() const {
  uint32_t slowest = UINT32_MAX;
  uint32_t last = 0;
  for (const Stint& stint : stints) {
    if (stint.open) slowest = std::min(slowest, stint.end);
    if (stint.end > stint.start) last = std::max(last, stint.end);
  }
  return std::min(slowest, last);
}

bool InputHistory::has_started() const {
  return std::ranges::any_of(stints, [](const Stint& stint) { return stint.end > 0; });
}

void InputHistory::fill(uint32_t number, Frame& frame) const {
  frame = {number};
  for (const Stint& stint : stints) {
    const Slots bit = Slots{1} << stint.slot;
    if (number == stint.end) frame.left |= bit;
    if (number < stint.start || number >= stint.end) continue;
    frame.present |= bit;
    if (number == stint.start) frame.joined |= bit;
    std::copy_n(&stint.inputs[size_t{number - stint.start} * settings.words], settings.words,
                frame.inputs[stint.slot].begin());
  }
}

std::optional<uint32_t> InputHistory::free_from(uint8_t slot) const {
  uint32_t from = 0;
  for (const Stint& stint : stints) {
    if (stint.slot == slot && stint.open) return std::nullopt;
    if (stint.slot == slot) from = stint.end;
  }
  return slot < settings.max_players ? std::optional(from) : std::nullopt;
}

Stint* InputHistory::find_open(Index index) {
  const auto found =
      std::ranges::find_if(stints, [&](const Stint& stint) { return stint.open && stint.index == index; });
  return found == stints.end() ? nullptr : &*found;
}

const Stint* InputHistory::leader() const {
  const auto found = std::ranges::find_if(stints, &Stint::open);
  return found == stints.end() ? nullptr : &*found;
}

const Stint* InputHistory::find_slot(uint8_t slot, uint32_t frame) const {
  const auto found = std::ranges::find_if(
      stints, [&](const Stint& stint) { return stint.slot == slot && (stint.open || frame < stint.end); });
  return found == stints.end() ? nullptr : &*found;
}

void InputHistory::append(Stint& stint, std::span<const uint32_t> words) const {
  for (const uint32_t word : words.first(settings.words)) stint.inputs.push_back(word);
  ++stint.end;
}

// One with no inputs was never there. Its admission may have crossed its departure, which not everyone saw
// so.
void InputHistory::close(Index index) {
  if (Stint* stint = find_open(index)) stint->open = false;
  std::erase_if(stints, [](const Stint& stint) { return !stint.open && stint.start == stint.end; });
}

}  // namespace relan::netcode
