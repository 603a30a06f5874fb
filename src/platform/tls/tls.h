// TLS on bytes rather than sockets: through OpenSSL, or on Windows through Schannel, with only the client's
// end.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/bytes/byte_queue.h"
#include "core/bytes/non_copyable.h"

struct ssl_ctx_st;
struct ssl_st;

namespace relan::link {

// Copies share one set of certificates, and so does every session made from them, on any thread.
class TlsContext {
 public:
  // Each takes PEM files, and throws std::runtime_error with the remedy.
  static TlsContext for_server(const std::string& chain_file, const std::string& key_file);
  // With no file it trusts the system's store, or SSL_CERT_FILE.
  static TlsContext for_client(const std::optional<std::string>& ca_file);

 private:
  friend class TlsSession;

  TlsContext();

#ifdef _WIN32
  struct Schannel;
  std::shared_ptr<Schannel> context_;
#else
  std::shared_ptr<ssl_ctx_st> context_;
#endif
};

// Makes an OpenSSL context trust the system's certificates, or SSL_CERT_FILE. Not available on Windows.
void trust_system_store(ssl_ctx_st* context);

class TlsSession : NonCopyable {
 public:
  enum class State : uint8_t { kOpen, kEnded, kFailed, kUntrusted };

  // A record that began in earlier input can make this much more plain text than there is input.
  static constexpr size_t kMaxSurplus = 17 * kKiB;

  // The server's end.
  explicit TlsSession(const TlsContext& context);
  // The client's end, which accepts only a certificate for `host`.
  TlsSession(const TlsContext& context, const std::string& host);
  ~TlsSession();

  // Takes all of `input`, and gives the part of `buffer` that it filled.
  MutableBytes decrypt(ByteView input, MutableBytes buffer);
  // Moves `plain` to output(), once the handshake allows.
  void encrypt(ByteQueue& plain);
  void close();

  ByteQueue& output() { return output_; }
  [[nodiscard]] State state() const { return state_; }
  // Why it failed, as part of a sentence.
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
#ifdef _WIN32
  struct Schannel;

  void shake_hands();
  void fail(State state, long status);

  std::unique_ptr<Schannel> schannel_;
#else
  struct Hooks;

  // Key updates, tickets and attempts to renegotiate cost far more than their bytes. The other end gets this
  // many, and one more for each MiB that it sends.
  static constexpr size_t kFreeChores = 32;

  void note_result(int result);

  ssl_st* ssl_;
  ByteView input_;
  uint64_t received_ = 0;
  uint64_t chores_ = 0;
#endif
  ByteQueue output_;
  State state_ = State::kOpen;
  bool established_ = false;
  std::string error_;
};

}  // namespace relan::link
