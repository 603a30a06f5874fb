#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/bytes/bytes.h"
#include "core/bytes/ip_endpoint.h"
#include "core/bytes/non_copyable.h"
#include "core/bytes/time.h"
#include "core/link/url.h"

namespace relan::link {

struct Failure {
  enum class Kind : uint8_t {
    kUnreachable,  // no connection was made
    kNotARelay,    // something other than a relay answered
    kRefused,      // the relay refused, and a retry would not help
    kBusy,         // the relay refused for now
    kUntrusted,    // certificate verification failed
    kRoomFull,
    kLost,        // the connection opened, and later broke or was closed
    kNotAllowed,  // the application or the player forbade this host name (permission.h)
    kPlainOnly,   // the room is keyed, and the relay has only plain rooms
    kRemoved,     // by the room's host
  };

  Kind kind = Kind::kLost;
  std::string detail;           // a sentence fragment, safe to print
  bool by_close_frame = false;  // the relay sent a WebSocket Close frame
  bool is_host = false;         // for kUnreachable: the invite is hosted, and `detail` ends a sentence
  int http_status = 0;          // of the response that refused the upgrade, if one came
  std::string advice;           // whole sentences that replace the usual remedy for `kind`, or empty
};

// Advice on trusting a self-signed certificate, for programs that have no command-line flag for it.
inline constexpr std::string_view kDefaultTrustAdvice = "name its file in SSL_CERT_FILE";

// Returns whole sentences that describe the failure and its remedy to the player. `trust_advice` completes
// the sentence on how to trust a self-signed certificate.
std::string explain(const Failure& failure, const Url& url,
                    std::string_view trust_advice = kDefaultTrustAdvice);

// Returns a sentence fragment that explains a relay's WebSocket close code.
std::string describe_close(uint16_t code);

// One WebSocket connection to a relay, carrying whole messages. No call blocks.
class Link : NonCopyable {
 public:
  enum class State : uint8_t { kConnecting, kOpen, kClosing, kClosed };

  virtual ~Link() = default;

  [[nodiscard]] virtual State state() const = 0;
  // Why the link closed. Empty after a clean close that we started.
  [[nodiscard]] virtual const std::optional<Failure>& failure() const = 0;

  // Returns the next message, which is valid until the next receive().
  virtual std::optional<ByteView> receive() = 0;

  // When the last byte arrived, even if its message is still incomplete.
  [[nodiscard]] virtual Time last_received() const = 0;

  // Whether send() may be called. Links buffer little, so that the caller can still reorder or drop messages.
  [[nodiscard]] virtual bool has_space() const = 0;
  virtual void send(ByteView message) = 0;
  virtual void flush() = 0;

  // Starts an RTT measurement, if the link supports pings and none is outstanding.
  virtual void ping() {}
  virtual std::optional<Duration> take_rtt() { return std::nullopt; }

  // Asks the link to keep the queues on its path short for a while, because datagrams share that path.
  // Returns false if the link cannot, and its ends must limit their bulk data instead.
  virtual bool yield_to_datagrams() { return false; }

  // The relay's IP addresses, with the connected one first. Empty if they are unknown, as through a proxy.
  [[nodiscard]] virtual std::vector<IpEndpoint> relay_addresses() const { return {}; }

  // Sends the buffered messages and a Close frame, so we leave the room. The destructor sends neither.
  virtual void close() = 0;

  virtual void handle_timeout(Time now) = 0;
  [[nodiscard]] virtual Time next_deadline() const = 0;
};

// Starts a connection attempt (a "dial"), and returns its link without waiting.
using Dialer = std::function<std::unique_ptr<Link>(const Url&)>;

}  // namespace relan::link
