// TLS on byte buffers, with no I/O. Uses OpenSSL or, on Windows, Schannel (client side only).
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/bytes/byte_queue.h"
#include "core/bytes/non_copyable.h"

struct ssl_ctx_st;
struct ssl_st;

namespace relan::link {

// Certificates and settings. Copies of a context and their TLS sessions share that state, on any thread.
class TlsContext {
 public:
  // Both factories take PEM files, and throw std::runtime_error with advice for the user.
  static TlsContext for_server(const std::string& chain_file, const std::string& key_file);
  // Without `ca_file`, trusts the system store or SSL_CERT_FILE.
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
  // kOpen includes the handshake. kEnded: the other end closed cleanly. The states after kEnded are errors.
  enum class State : uint8_t { kOpen, kEnded, kFailed, kUntrusted };

  // decrypt() can return this many bytes more than its input, by completing a record that began earlier.
  static constexpr size_t kMaxSurplus = 17 * kKiB;

  // Server side.
  explicit TlsSession(const TlsContext& context);
  // Client side. Accepts only a certificate for `host`.
  TlsSession(const TlsContext& context, const std::string& host);
  ~TlsSession();

  // Consumes all of `input`, and returns the part of `buffer` that holds the plaintext.
  MutableBytes decrypt(ByteView input, MutableBytes buffer);
  // Encrypts `plain` into output() and clears `plain`. Does nothing during the handshake.
  void encrypt(ByteQueue& plain);
  void close();

  ByteQueue& output() { return output_; }
  [[nodiscard]] State state() const { return state_; }
  // Why the TLS session failed, as a sentence fragment.
  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  void fail(State state, std::string error) {
    state_ = state;
    error_ = std::move(error);
  }

#ifdef _WIN32
  struct Schannel;

  void continue_handshake();

  std::unique_ptr<Schannel> schannel_;
#else
  struct Callbacks;

  void check_result(int result);

  ssl_st* ssl_;
  ByteView input_;
  uint64_t received_ = 0;
  uint64_t control_messages_ = 0;  // once established: handshake messages received plus alerts sent
#endif
  ByteQueue output_;
  State state_ = State::kOpen;
  bool established_ = false;
  std::string error_;
};

}  // namespace relan::link
