// Implements the named pipes of <relan/thread.h>.
#include <relan/thread.h>

#include "apps/librelan/call.h"
#include "core/bytes/message_queue.h"

namespace relan::librelan {
namespace {

constexpr size_t kDefaultCapacity = 64 * kKiB;
constexpr size_t kMaxCapacity = 16 * kMiB;

// One direction of a pipe.
struct Inbox {
  MessageQueue messages;
  bool reader_closed = false;
  bool writer_closed = false;
};

// The creator's end holds the pipe's name until the other end is opened.
struct PipeEnd final : OfKind<HandleKind::kPipe, NamedObject> {
  static constexpr std::string_view kName = "pipe";

  PipeEnd(std::shared_ptr<Inbox> own, std::shared_ptr<Inbox> other, size_t bytes)
      : in(std::move(own)), out(std::move(other)), capacity(bytes) {}

  [[nodiscard]] bool can_read() const {
    return !in->messages.empty() || in->writer_closed || in->reader_closed;
  }
  [[nodiscard]] bool is_signalled(const ThreadObject& /*waiter*/) const override { return can_read(); }

  void handle_close() override {
    in->messages = {};
    in->reader_closed = out->writer_closed = true;
  }

  const std::shared_ptr<Inbox> in;
  const std::shared_ptr<Inbox> out;
  const size_t capacity;
};

int fail_closed() { return fail(RELAN_CLOSED, "an end of the pipe is closed."); }

int write(const PipeEnd& end, ByteView message, uint32_t timeout_ms) {
  if (message.empty()) return fail(RELAN_INVALID, "a message cannot be empty.");
  if (message.size() > end.capacity || message.size() + MessageQueue::kOverhead > end.capacity)
    return fail(RELAN_TOO_LARGE, "the message is larger than the pipe. Create it with a greater capacity.");
  Inbox& inbox = *end.out;
  bool closed = false;
  const auto attempt = [&] {
    closed = inbox.reader_closed || inbox.writer_closed;
    const bool fits = inbox.messages.cost() + message.size() + MessageQueue::kOverhead <= end.capacity;
    if (fits && !closed) inbox.messages.push(message);
    return fits || closed;
  };
  const auto outcome = scheduler().wait_ms(attempt, timeout_ms);
  return closed ? fail_closed() : result_of(outcome);
}

int read(const PipeEnd& end, MutableBytes buffer, uint32_t timeout_ms) {
  size_t size = 0;
  const auto attempt = [&] {
    if (!end.can_read()) return false;
    if (!end.in->messages.empty()) size = end.in->messages.pop_into(buffer);
    return true;
  };
  const int result = result_of(scheduler().wait_ms(attempt, timeout_ms));
  if (result != RELAN_OK) return result;
  if (size > buffer.size())
    return fail(RELAN_TOO_SMALL,
                "the next message has " + std::to_string(size) + " bytes. Read it into a larger buffer.");
  return size == 0 ? fail_closed() : static_cast<int>(size);
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

relan_handle relan_pipe_create(const char* name, size_t capacity) {
  return call<void*>(nullptr, [&]() -> void* {
    if (text_or(name).empty()) return fail("a pipe needs a name.");
    if (capacity > kMaxCapacity) return fail("a pipe holds at most 16 MiB.");
    if (find_named(PipeEnd::kKind, name))
      return fail("a pipe of that name waits to be opened. Open it, or choose another name.");
    const auto end = std::make_shared<PipeEnd>(std::make_shared<Inbox>(), std::make_shared<Inbox>(),
                                               capacity == 0 ? kDefaultCapacity : capacity);
    end->name = name;
    return add_handle(end);
  });
}

relan_handle relan_pipe_open(const char* name) {
  return call<void*>(nullptr, [&]() -> void* {
    const auto creator = std::static_pointer_cast<PipeEnd>(find_named(PipeEnd::kKind, text_or(name)));
    if (!creator) {
      scheduler().note_empty_poll();
      return fail("no pipe of that name waits to be opened. Create it first.");
    }
    void* const handle = add_handle(std::make_shared<PipeEnd>(creator->out, creator->in, creator->capacity));
    if (handle != nullptr) creator->name.clear();
    return handle;
  });
}

int relan_pipe_write(relan_handle pipe, const void* data, size_t size, uint32_t timeout_ms) {
  return handle_call<PipeEnd>(pipe,
                              [&](PipeEnd& end) { return write(end, view_of(data, size), timeout_ms); });
}

int32_t relan_pipe_read(relan_handle pipe, void* buffer, size_t capacity, uint32_t timeout_ms) {
  return handle_call<PipeEnd>(
      pipe, [&](PipeEnd& end) { return read(end, space_of(buffer, capacity), timeout_ms); });
}
