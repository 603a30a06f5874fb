// An OpenSSL client that can forge records, connected in memory to a server TlsSession after the handshake.
#pragma once

#include <openssl/ssl.h>

#include "platform/tls/tls.h"

namespace relan::test {

class TlsClient {
 public:
  explicit TlsClient(int version);

  void write(ByteView plain);
  void update_key();
  // TLS 1.3 only: encrypts any content as any type of record. Bypasses OpenSSL's client state.
  void forge(uint8_t type, ByteView content);
  // Feeds the client's output to the server `piece` bytes at a time, and returns the decrypted data.
  Bytes deliver(size_t piece = 4 * kKiB);

  link::TlsSession server;

 private:
  std::unique_ptr<SSL, decltype(&SSL_free)> ssl_;
  Bytes secret_;
  uint64_t forged_ = 0;
};

}  // namespace relan::test
