#include "core/netcode/exchange.h"

namespace relan::netcode {
namespace {

constexpr std::string_view kFellBehind = "this game fell 8 s behind the host's, and is out of the race.";

Sample read_sample(LittleReader& reader) { return {reader.u8(), reader.u8(), reader.u8()}; }

uint8_t take_command(Bytes& commands) {
  if (commands.empty()) return 0;
  const uint8_t command = commands.front();
  commands.erase(commands.begin());
  return command;
}

}  // namespace

bool Exchange::give(const Controls& controls) {
  if (const uint8_t command = command_of(encode_controls(controls)); command != 0) {
    if (commands_.size() == kMaxCommands) return false;
    commands_.push_back(command);
  }
  const auto first = std::exchange(first_half_, first_half_ ? std::nullopt : std::optional(controls));
  if (first && index_ && failure_.empty()) send_sample(encode_controls(blend(*first, controls)));
  return true;
}

// The next sample replaces a lost one, but nothing replaces a command. A sample with a command is therefore
// sent reliably, and only once the race has started and the host has space for the command.
void Exchange::send_sample(const Sample& controls) {
  const bool has_command = host_ && !commands_.empty() && commands_in_flight_ < kMaxCommands;
  const uint8_t command = has_command ? commands_.front() : 0;
  if (is_host()) {
    racers_[0].index = index_;
    racers_[0].latest = controls;
    store_command(racers_[0], command);
  } else {
    Bytes payload{static_cast<uint8_t>(Op::kSample), own_};
    LittleWriter(payload).u32(rows_taken()).bytes(with_command(controls, command));
    const room::Class message_class = has_command ? room::Class::kOrdered : room::Class::kDatagram;
    if (!sender_.send(message_class, host_.value_or(room::kEveryone), payload)) return;
  }
  if (!has_command) return;
  take_command(commands_);
  ++commands_in_flight_;
}

std::optional<Exchange::Tick> Exchange::take() {
  if (rows_taken() == rows_) return std::nullopt;
  const Row& row = ring_[rows_taken() % kRingSize];
  if (ticks_taken_ % 2 == 0 && command_of(row.samples[own_]) != 0 && commands_in_flight_ > 0)
    --commands_in_flight_;
  Tick tick{ticks_taken_++, row.racing};
  for (size_t racer = 0; racer < kMaxRacers; ++racer) {
    const Sample& sample = row.samples[racer];
    tick.controls[racer] = decode_controls(tick.number % 2 == 0 ? sample : with_command(sample, 0));
  }
  return tick;
}

void Exchange::handle_room_entered(const transport::RoomEntered& entered) {
  index_ = entered.index;
  for (const transport::Peer& peer : entered.peers) away_[peer.member.index] = peer.member.away;
}

void Exchange::handle_left(room::Index index) {
  away_[index] = false;
  if (index == host_) fail("the host has left the race.");
  for (Racer& racer : racers_) {
    if (racer.index == index) racer = {};
  }
}

void Exchange::handle_data(room::Index from, ByteView payload) {
  if (!failure_.empty()) return;
  LittleReader reader(payload);
  DropReason drop = Drop::kOtherProtocol;
  switch (static_cast<Op>(reader.u8())) {
    case Op::kSample: drop = handle_sample(from, reader); break;
    case Op::kStart: drop = handle_start(from, reader); break;
    case Op::kRow: drop = handle_row(from, reader); break;
  }
  if (drop) drops_.add(*drop);
}

Exchange::DropReason Exchange::handle_sample(room::Index from, LittleReader reader) {
  const uint8_t number = reader.u8();
  const uint32_t taken = reader.u32();
  const Sample sample = read_sample(reader);
  if (!reader.ok() || reader.remaining() > 0 || number >= kMaxRacers || !is_valid(sample))
    return Drop::kMalformed;
  if (!is_host()) return {};
  if (taken > rows_) return Drop::kOutOfOrder;
  Racer& racer = racers_[number];
  // The relay holds the place of a game that has crashed. The restarted game must get the number back.
  const bool vacant = !host_ && number > 0 && (!racer.index || away_[*racer.index]);
  if (vacant && std::ranges::count(racers_, std::optional(from), &Racer::index) == 0) racer.index = from;
  if (racer.index != from) {
    if (host_) announce(room::Class::kDatagram, from);
    return Drop::kOutOfRole;
  }
  // A reliable sample may arrive after later datagrams.
  if (taken >= racer.taken) racer.latest = sample;
  racer.taken = std::max(racer.taken, taken);
  return store_command(racer, command_of(sample));
}

// Only the latest sample is kept, but commands are queued, one for each row.
Exchange::DropReason Exchange::store_command(Racer& racer, uint8_t command) const {
  if (command == 0 || !host_) return {};
  if (racer.commands.size() == kMaxCommands) return Drop::kTableFull;
  racer.commands.push_back(command);
  return {};
}

Exchange::DropReason Exchange::handle_start(room::Index from, LittleReader reader) {
  const ByteView indexes = reader.bytes(kMaxRacers);
  if (!reader.ok() || reader.remaining() > 0) return Drop::kMalformed;
  if (indexes[0] != from || host_.value_or(from) != from) return Drop::kOutOfRole;
  if (host_) return {};
  host_ = from;
  if (indexes[own_] != index_) fail("the race has started without us. Each racer needs a number of its own.");
  return {};
}

Exchange::DropReason Exchange::handle_row(room::Index from, LittleReader reader) {
  const uint32_t number = reader.u32();
  Row row{reader.u8()};
  for (Sample& sample : row.samples) sample = read_sample(reader);
  if (!reader.ok() || reader.remaining() > 0 || !std::ranges::all_of(row.samples, is_valid))
    return Drop::kMalformed;
  if (from != host_) return Drop::kOutOfRole;
  if (number != rows_) return Drop::kOutOfOrder;
  if ((row.racing >> own_ & 1) == 0 || rows_ - rows_taken() == kRingSize) {
    fail(kFellBehind);
  } else {
    ring_[rows_++ % kRingSize] = row;
  }
  return {};
}

// After a stall, the host catches up at twice the row rate, and by at most kRingSize rows.
void Exchange::handle_timeout() {
  if (!is_host() || !failure_.empty()) return;
  const Time now = sender_.now();
  if (!host_) {
    const auto is_present = [&](const Racer& one) { return one.index && !away_[*one.index]; };
    if (!racers_[0].index || std::ranges::count_if(racers_, is_present) < count_) return;
    host_ = index_;
    due_ = earliest_ = now;
    announce(room::Class::kOrdered, room::kEveryone);
  }
  due_ = std::max(due_, now - kRingSize * kRowInterval);
  while (now >= due_ && now >= earliest_ && rows_ - rows_taken() < kRingSize && failure_.empty()) {
    close_row();
    due_ += kRowInterval;
    earliest_ = std::max(earliest_ + kRowInterval / 2, now);
  }
}

void Exchange::announce(room::Class message_class, room::Index to) {
  Bytes payload{static_cast<uint8_t>(Op::kStart)};
  for (const Racer& racer : racers_) payload.push_back(racer.index.value_or(room::kEveryone));
  sender_.send(message_class, to, payload);
}

void Exchange::close_row() {
  racers_[0].taken = rows_taken();
  Row& row = ring_[rows_ % kRingSize] = {};
  for (size_t number = 0; number < kMaxRacers; ++number) {
    Racer& racer = racers_[number];
    if (rows_ - racer.taken >= kRingSize) racer = {};
    row.samples[number] = racer.index ? with_command(racer.latest, take_command(racer.commands)) : kAbsent;
    if (racer.index) row.racing |= static_cast<uint8_t>(1U << number);
  }
  Bytes payload{static_cast<uint8_t>(Op::kRow)};
  LittleWriter writer(payload);
  writer.u32(rows_++).u8(row.racing);
  for (const Sample& sample : row.samples) writer.bytes(sample);
  if (!sender_.send(room::Class::kOrdered, room::kEveryone, payload))
    fail("the link has fallen too far behind.");
}

void Exchange::fail(std::string_view failure) {
  if (failure_.empty()) failure_ = failure;
}

}  // namespace relan::netcode
