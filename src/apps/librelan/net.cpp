// Implements <relan/net.h>: plain WebSocket connections, with the API of gasm (a third-party wasm runtime).
#include <relan/net.h>

#include "apps/librelan/call.h"
#include "core/bytes/message_queue.h"

namespace relan::librelan {
namespace {

using Answer = Runtime::Answer;
using LinkState = link::Link::State;

class NetConnection final : public OfKind<HandleKind::kConnection, Pollable> {
 public:
  // After relan_net_close(), unsent messages are dropped once the link has accepted none for this long.
  static constexpr Duration kCloseTimeout = std::chrono::seconds(10);

  NetConnection(int32_t own_number, link::Url url, std::optional<link::Failure> failure)
      : number(own_number), url_(std::move(url)), failure_(std::move(failure)) {}

  [[nodiscard]] int32_t state() const {
    if (failure_) return failure_->by_close_frame ? RELAN_NET_CLOSED : RELAN_NET_ERROR;
    return link_ && link_->state() != LinkState::kConnecting ? RELAN_NET_OPEN : RELAN_NET_CONNECTING;
  }

  int32_t send(ByteView message) {
    if (state() != RELAN_NET_OPEN) return fail(-1, "the link is not open. See relan_net_state().");
    if (message.empty()) return fail(-1, "a message cannot be empty.");
    if (unsent_.count() >= RELAN_NET_MAX_QUEUED ||
        message.size() > RELAN_NET_MAX_MESSAGE - unsent_.payload()) {
      return fail(-1, "the link's queue has no room for the message. Send it later.");
    }
    unsent_.push(message);
    return 0;
  }

  int32_t receive(MutableBytes buffer) {
    if (!unread_.empty()) return static_cast<int32_t>(unread_.pop_into(buffer));
    return failure_ ? fail(-1, "the link has ended. See relan_net_failure().") : 0;
  }

  int explain(char* text, size_t capacity) const { return write_failure(failure_, url_, text, capacity); }

  void handle_close() override {
    closed_ = true;
    deadline_ = runtime().link_time() + kCloseTimeout;
    unread_ = {};
    if (state() != RELAN_NET_OPEN) link_.reset();
  }

  void run(Time now) override {
    if (!link_ && !failure_ && !closed_) connect_if_allowed();
    if (!link_) return;
    link_->handle_timeout(now);
    while (can_queue()) {
      const auto message = link_->receive();
      if (!message) {
        if (link_->state() == LinkState::kClosed) end(link_->failure().value_or(link::Failure()));
        break;
      }
      if (message->size() > RELAN_NET_MAX_MESSAGE)
        return end({.detail = "it sent a message of more than 16 MiB"});
      if (!message->empty() && !closed_) unread_.push(*message);
    }
    if (now >= deadline_) link_.reset();
  }

  void flush(Time now) override {
    if (!link_) return;
    do {
      for (; !unsent_.empty() && link_->has_space(); unsent_.pop()) {
        link_->send(unsent_.front());
        if (closed_) deadline_ = now + kCloseTimeout;
      }
      if (closed_ && unsent_.empty()) link_->close();
      link_->flush();
    } while (!unsent_.empty() && link_->has_space());
  }

  [[nodiscard]] Time next_deadline() const override {
    if (!link_ || !can_queue()) return kNever;
    return link_->state() == LinkState::kClosed ? Time() : std::min(deadline_, link_->next_deadline());
  }

  [[nodiscard]] bool is_over() const override { return closed_ && !link_; }

  const int32_t number;

 private:
  [[nodiscard]] bool can_queue() const {
    return unread_.count() < RELAN_NET_MAX_QUEUED && unread_.payload() < RELAN_NET_MAX_MESSAGE;
  }

  void connect_if_allowed() {
    const Answer answer = runtime().permission_for(url_);
    if (answer == Answer::kAllowed) {
      link_ = Runtime::dialer()(url_);
    } else if (answer != Answer::kAsking) {
      failure_ = link::Failure{link::Failure::Kind::kNotAllowed};
    }
  }

  void end(link::Failure failure) {
    failure_ = std::move(failure);
    link_.reset();
    unsent_ = {};
  }

  link::Url url_;
  std::unique_ptr<link::Link> link_;
  std::optional<link::Failure> failure_;
  MessageQueue unread_;
  MessageQueue unsent_;
  bool closed_ = false;
  Time deadline_ = kNever;  // after closing, when to give up on unsent_
};

// gasm numbers connections consecutively from 1, so each connection has a number as well as a handle.
struct ConnectionNumbers {
  int32_t last = 0;
  std::array<uint32_t, RELAN_NET_MAX_CONNECTIONS> handles{};
} numbering;

uint32_t handle_for(int32_t number) {
  runtime().refresh();
  for (const uint32_t id : numbering.handles) {
    const auto connection = handles().find<NetConnection>(id);
    if (connection && connection->number == number) return id;
  }
  return 0;
}

std::shared_ptr<NetConnection> find(int32_t number) {
  auto connection = handles().find<NetConnection>(handle_for(number));
  if (!connection) fail_handle("connection");
  return connection;
}

int32_t open(std::string_view text) {
  if (!text.starts_with("ws://") && !text.starts_with("wss://"))
    return fail(-1, "the URL must start with ws:// or wss://.");
  auto parsed = link::parse_url(text);
  link::Url url;
  std::optional<link::Failure> failure;
  if (const auto* problem = std::get_if<std::string>(&parsed)) {
    url.host = "?";
    failure = {link::Failure::Kind::kUnreachable, *problem};
  } else {
    url = std::move(*std::get_if<link::Url>(&parsed));
    if (runtime().seek_permission(url) == Answer::kRefused)
      return fail(-1, link::explain({link::Failure::Kind::kNotAllowed}, url));
  }
  runtime().refresh();
  const auto slot =
      std::ranges::find_if(numbering.handles, [](uint32_t id) { return !handles().find<NetConnection>(id); });
  const auto connection =
      std::make_shared<NetConnection>(numbering.last + 1, std::move(url), std::move(failure));
  const bool full = slot == numbering.handles.end() || runtime().is_full(NetConnection::kKind);
  const uint32_t id = full ? 0 : handles().add(connection);
  if (id == 0) return fail(-1, "too many connections are held. Close one, even if it has ended.");
  *slot = id;
  runtime().add(connection);
  return ++numbering.last;
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

int32_t relan_net_open(const char* url) {
  return call(-1, [&] { return url == nullptr ? fail_null("url") : open(url); });
}

int32_t relan_net_state(int32_t connection) {
  return call<int32_t>(RELAN_NET_ERROR, [&]() -> int32_t {
    scheduler().note_empty_poll();
    if (const auto found = find(connection)) return found->state();
    return connection > 0 && connection <= numbering.last ? RELAN_NET_CLOSED : RELAN_NET_ERROR;
  });
}

int32_t relan_net_send(int32_t connection, const void* data, size_t size) {
  return call(-1, [&] {
    const auto found = find(connection);
    const int32_t result = found ? found->send(view_of(data, size)) : -1;
    if (result != 0) scheduler().note_empty_poll();
    return result;
  });
}

int32_t relan_net_recv(int32_t connection, void* buffer, size_t capacity) {
  return call(-1, [&] {
    const auto found = find(connection);
    const int32_t size = found ? found->receive(space_of(buffer, capacity)) : -1;
    if (size == 0) scheduler().note_empty_poll();
    return size;
  });
}

void relan_net_close(int32_t connection) {
  call([&] { handles().close(handle_for(connection)); });
}

int relan_net_failure(int32_t connection, char* text, size_t capacity) {
  return call([&]() -> int {
    write_text({}, text, capacity);
    const auto found = find(connection);
    return found ? found->explain(text, capacity) : RELAN_INVALID;
  });
}

int relan_net_configure(const relan_net_options* options) {
  return call([&]() -> int {
    const auto validated = read_sized(options);
    if (!validated) return RELAN_INVALID;
    if (validated->no_direct != 0) runtime().no_direct = true;  // even if the call fails
    if (const std::string problem = sys::set_ca_file(validated->ca_file); !problem.empty())
      return fail(RELAN_INVALID, problem);
    runtime().permission = relan::link::Permission(text_or(validated->allow), validated->consent != nullptr);
    runtime().no_direct = validated->no_direct != 0;
    runtime().consent = {validated->consent, validated->user};
    runtime().refresh();
    return RELAN_OK;
  });
}

int relan_net_answer(const char* host, int allowed) {
  return call([&]() -> int {
    if (host == nullptr) return fail_null("host");
    runtime().permission.record(host, allowed != 0 ? Answer::kAllowed : Answer::kRefused);
    runtime().refresh();
    return RELAN_OK;
  });
}
