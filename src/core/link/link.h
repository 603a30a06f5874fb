#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/bytes/bytes.h"
#include "core/bytes/non_copyable.h"
#include "core/bytes/time.h"
#include "core/link/url.h"

namespace relan::link {

struct Failure {
  enum class Kind : uint8_t {
    kUnreachable,  // no connection was made
    kNotARelay,    // something else answered
    kRefused,      // a relay answered, and said no
    kBusy,         // a relay answered, and said not now
    kUntrusted,    // its certificate
    kRoomFull,
    kLost,        // after it was open
    kNotAllowed,  // by the port or the player
  };

  Kind kind = Kind::kLost;
  std::string detail;  // part of a sentence, safe to print
  bool by_close_frame = false;
};

// How to trust a self-signed certificate where there is no command line.
inline constexpr std::string_view kTrustByVariable = "name its file in SSL_CERT_FILE";

// Says what went wrong and what to do, in whole sentences for the player. `trust_advice` completes the
// sentence on how to trust a self-signed certificate.
std::string explain(const Failure& failure, const Url& url, std::string_view trust_advice = kTrustByVariable);

// Why a relay that closes with this code does so, as part of a sentence.
std::string describe_close(uint16_t code);

// A pipe of whole messages to a relay. No call blocks.
class Link : NonCopyable {
 public:
  enum class State : uint8_t { kConnecting, kOpen, kClosing, kClosed };

  virtual ~Link() = default;

  [[nodiscard]] virtual State state() const = 0;
  // Why it is closed, unless we asked for that and the relay agreed.
  [[nodiscard]] virtual const std::optional<Failure>& failure() const = 0;

  // The next message, valid until the next call of receive().
  virtual std::optional<ByteView> receive() = 0;

  // When any byte last came, if only part of a message.
  [[nodiscard]] virtual Time last_heard() const = 0;

  // A link takes little at a time: what waits in its owner's queue can still be overtaken or shed.
  [[nodiscard]] virtual bool has_room() const = 0;
  virtual void send(ByteView message) = 0;
  virtual void flush() = 0;

  // Times the way to the relay and back, on a link that can, unless it is doing so already.
  virtual void ping() {}
  virtual std::optional<Duration> take_round_trip() { return std::nullopt; }

  // Sends what it has taken, and says goodbye, which gives the seat up. Destroying a link does not.
  virtual void close() = 0;

  virtual void handle_timeout(Time now) = 0;
  [[nodiscard]] virtual Time next_deadline() const = 0;
};

using Dialer = std::function<std::unique_ptr<Link>(const Url&)>;

}  // namespace relan::link
