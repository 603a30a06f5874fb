#include "core/websocket/decoder.h"

#include <algorithm>

#include "core/bytes/reader.h"
#include "core/bytes/text.h"

namespace relan::websocket {
namespace {

// Returns the header's length, or 2 if fewer than the two bytes that determine it have arrived.
size_t header_length(ByteView start) {
  if (start.size() < 2) return 2;
  const size_t base = (start[1] & 0x80) != 0 ? 6 : 2;
  switch (start[1] & 0x7F) {
    case 126: return base + 2;
    case 127: return base + 8;
    default: return base;
  }
}

bool is_valid_close_code(uint16_t close_code) {
  return (close_code >= 1000 && close_code <= 1003) || (close_code >= 1007 && close_code <= 1014) ||
         (close_code >= 3000 && close_code <= 4999);
}

}  // namespace

std::optional<DecodedMessage> Decoder::next(MutableBytes& input) {
  while (error_ == CloseCode::kNone) {
    if (!in_payload_) {
      if (!read_header(input)) break;
      const bool unfragmented = final_ && frame_opcode_ != Opcode::kContinuation;
      if (unfragmented && frame_size_ <= input.size() && frame_size_ <= max_message_) {
        const MutableBytes payload = input.first(static_cast<size_t>(frame_size_));
        input = input.subspan(payload.size());
        if (role_ == Role::kServer) copy_masked(payload, payload.data(), mask_);
        if (!in_control_frame()) message_opcode_ = Opcode::kContinuation;
        return checked({frame_opcode_, payload});
      }
      in_payload_ = true;
      frame_read_ = 0;
      control_start_ = collected_.size();
    }
    collect(input);
    if (frame_read_ < frame_size_) break;
    if (auto message = finish_frame()) return message;
  }
  return std::nullopt;
}

bool Decoder::read_header(MutableBytes& input) {
  if (const size_t length = header_length(input); header_size_ == 0 && length <= input.size()) {
    const ByteView header = input.first(length);
    input = input.subspan(length);
    return accept_header(header);
  }
  while (!input.empty()) {
    header_[header_size_++] = input.front();
    input = input.subspan(1);
    const ByteView header(header_.data(), header_size_);
    if (header.size() == header_length(header)) {
      header_size_ = 0;
      return accept_header(header);
    }
  }
  return false;
}

bool Decoder::accept_header(ByteView header) {
  Reader reader(header);
  const uint8_t first = reader.u8();
  const uint8_t second = reader.u8();
  final_ = (first & 0x80) != 0;
  frame_opcode_ = static_cast<Opcode>(first & 0x0F);
  frame_size_ = second & 0x7FU;
  if (frame_size_ >= 126) frame_size_ = frame_size_ == 126 ? reader.u16() : reader.u64();
  const bool masked = (second & 0x80) != 0;
  if (masked) std::ranges::copy(reader.bytes(mask_.size()), mask_.begin());

  const bool reserved = (first & 0x70) != 0 || (first & 0x07) > 2 || frame_size_ >> 63 != 0;
  if (reserved || masked != (role_ == Role::kServer)) return fail(CloseCode::kProtocolError);
  if (in_control_frame()) {
    return (final_ && frame_size_ <= kMaxControlSize) || fail(CloseCode::kProtocolError);
  }

  const bool continues = frame_opcode_ == Opcode::kContinuation;
  if (continues != (message_opcode_ != Opcode::kContinuation)) return fail(CloseCode::kProtocolError);
  if (!continues) {
    message_opcode_ = frame_opcode_;
    truncated_ = false;
  }
  if (frame_size_ > max_message_ - collected_.size()) {
    if (role_ == Role::kServer) return fail(CloseCode::kTooLarge);
    truncated_ = true;
  }
  return true;
}

void Decoder::collect(MutableBytes& input) {
  const auto count = static_cast<size_t>(std::min<uint64_t>(input.size(), frame_size_ - frame_read_));
  const size_t kept = in_control_frame() ? count : std::min(count, max_message_ - collected_.size());
  copy_masked(input.first(kept), collected_.extend(kept).data(), mask_,
              static_cast<size_t>(frame_read_ % mask_.size()));
  input = input.subspan(count);
  frame_read_ += count;
}

std::optional<DecodedMessage> Decoder::finish_frame() {
  in_payload_ = false;
  const ByteView all = collected_.view();
  if (in_control_frame()) {
    collected_.keep(control_start_);
    return checked({frame_opcode_, all.subspan(control_start_)});
  }
  if (!final_) return std::nullopt;
  collected_.clear();
  return checked({std::exchange(message_opcode_, Opcode::kContinuation), all});
}

std::optional<DecodedMessage> Decoder::checked(DecodedMessage message) {
  if (message.opcode == Opcode::kText && !truncated_ && !is_utf8(message.payload)) fail(CloseCode::kBadText);
  if (message.opcode == Opcode::kClose && !message.payload.empty()) {
    Reader reader(message.payload);
    if (!is_valid_close_code(reader.u16())) {
      fail(CloseCode::kProtocolError);
    } else if (!is_utf8(reader.rest())) {
      fail(CloseCode::kBadText);
    }
  }
  if (error_ != CloseCode::kNone) return std::nullopt;
  return message;
}

bool Decoder::fail(CloseCode code) {
  error_ = code;
  return false;
}

}  // namespace relan::websocket
