#pragma once

#include <optional>

#include "core/websocket/frame.h"

namespace relan::websocket {

// A whole message or control frame. The payload is valid until the decoder's next call.
struct DecodedMessage {
  Opcode opcode;
  ByteView payload;
};

// Decodes a WebSocket byte stream into messages. A frame that arrives in one piece is unmasked in place; only
// split and fragmented messages are copied, up to the size limit.
class Decoder {
 public:
  enum class Role : uint8_t {
    kServer,  // frames must be masked; a message above the limit is an error
    // Frames must not be masked. A message above the limit is truncated: third-party relays can forward
    // messages of any size, and one member's oversized message must not disconnect the others.
    kClient,
  };

  Decoder(Role role, size_t max_message) : max_message_(max_message), role_(role) {}

  // Consumes `input` until a message is complete. Returns nullopt at the end of the input or on error().
  std::optional<DecodedMessage> next(MutableBytes& input);

  // The status to close with after a protocol violation; otherwise kNone.
  [[nodiscard]] CloseCode error() const { return error_; }

  // Frees the reassembly buffer's unused storage, unless its capacity is at most `keep_capacity` bytes.
  void trim(size_t keep_capacity = 0) { collected_.trim(keep_capacity); }

  [[nodiscard]] size_t bytes() const { return collected_.size(); }  // buffered for reassembly

 private:
  bool read_header(MutableBytes& input);
  bool accept_header(ByteView header);
  void collect(MutableBytes& input);
  std::optional<DecodedMessage> finish_frame();
  std::optional<DecodedMessage> checked(DecodedMessage message);
  bool fail(CloseCode code);
  [[nodiscard]] bool in_control_frame() const { return frame_opcode_ >= Opcode::kClose; }

  ByteQueue collected_;  // the message so far, followed by a control frame that interrupts it
  size_t max_message_;
  size_t control_start_ = 0;  // where that control frame starts in collected_
  uint64_t frame_size_ = 0;
  uint64_t frame_read_ = 0;  // payload bytes of the current frame consumed so far
  std::array<uint8_t, kMaxHeaderSize> header_{};
  Mask mask_{};
  CloseCode error_ = CloseCode::kNone;
  uint8_t header_size_ = 0;  // bytes in header_, which collects a header that arrives in pieces
  Role role_;
  Opcode frame_opcode_ = Opcode::kContinuation;
  Opcode message_opcode_ = Opcode::kContinuation;  // kContinuation between messages
  bool final_ = false;                             // the current frame's FIN bit
  bool in_payload_ = false;
  bool truncated_ = false;  // the current message exceeds max_message_
};

}  // namespace relan::websocket
