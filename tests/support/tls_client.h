#pragma once

#include <openssl/ssl.h>

#include "platform/tls/tls.h"

namespace relan::test {

// OpenSSL's own client, joined in memory to our server's end, with the handshake done. It can misbehave.
class TlsClient {
 public:
  explicit TlsClient(int version);

  void write(ByteView plain);
  void update_key();
  // TLS 1.3 only: encrypts any content as any type of record. The client's own state does not follow.
  void forge(uint8_t type, ByteView content);
  // Gives the server what was written, in pieces of this size, and returns what it decrypted.
  Bytes deliver(size_t piece = 4 * kKiB);

  link::TlsSession server;

 private:
  std::unique_ptr<SSL, decltype(&SSL_free)> ssl_;
  Bytes secret_;
  uint64_t forged_ = 0;
};

}  // namespace relan::test
