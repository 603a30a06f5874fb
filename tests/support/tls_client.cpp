#include "support/tls_client.h"

#include <openssl/hmac.h>
#include <sys/mman.h>

#include "core/bytes/writer.h"
#include "platform/os/fd.h"
#include "support/bytes.h"

namespace relan::test {
namespace {

template <typename Object>
std::unique_ptr<Object, void (*)(Object*)> owned(Object* object, void (*release)(Object*)) {
  require(object != nullptr);
  return {object, release};
}

link::TlsContext self_signed() {
  const auto key = owned(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
  const auto certificate = owned(X509_new(), X509_free);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
  X509_set_pubkey(certificate.get(), key.get());
  X509_sign(certificate.get(), key.get(), nullptr);
  const os::Fd file(memfd_create("pem", 0));
  const auto out = owned(BIO_new_fd(file.get(), BIO_NOCLOSE), BIO_vfree);
  PEM_write_bio_X509(out.get(), certificate.get());
  PEM_write_bio_PrivateKey(out.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  const std::string path = "/proc/self/fd/" + std::to_string(file.get());
  return link::TlsContext::for_server(path, path);
}

const link::TlsContext& server_context() {
  static const link::TlsContext kContext = self_signed();
  return kContext;
}

void capture_traffic_secret(const SSL* ssl, const char* text) {
  const std::string line = text;
  if (!line.starts_with("CLIENT_TRAFFIC_SECRET_0")) return;
  auto& secret = *static_cast<Bytes*>(SSL_get_ex_data(ssl, 0));
  for (size_t at = line.rfind(' ') + 1; at < line.size(); at += 2)
    secret.push_back(hex(line.substr(at, 2))[0]);
}

// HKDF-Expand-Label of RFC 8446, for one block.
Bytes expand(const Bytes& secret, std::string_view label, uint8_t size) {
  Writer<32> info;
  info.u16(size).u8(static_cast<uint8_t>(label.size())).bytes(bytes_of(label)).u8(0).u8(1);
  Bytes block(EVP_MAX_MD_SIZE);
  HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()), info.view().data(), info.size(),
       block.data(), nullptr);
  block.resize(size);
  return block;
}

}  // namespace

TlsClient::TlsClient(int version) : server(server_context()), ssl_(nullptr, SSL_free) {
  const auto context = owned(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX_set_max_proto_version(context.get(), version);
  SSL_CTX_set_ciphersuites(context.get(), "TLS_AES_128_GCM_SHA256");
  SSL_CTX_set_keylog_callback(context.get(), capture_traffic_secret);
  ssl_.reset(SSL_new(context.get()));
  SSL_set_ex_data(ssl_.get(), 0, &secret_);
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  for (int flights = 0; flights < 3; ++flights) {
    SSL_connect(ssl_.get());
    deliver();
    BIO_write(SSL_get_rbio(ssl_.get()), server.output().view().data(),
              static_cast<int>(server.output().size()));
    server.output().clear();
  }
  require(SSL_is_init_finished(ssl_.get()) != 0);
}

void TlsClient::write(ByteView plain) { SSL_write(ssl_.get(), plain.data(), static_cast<int>(plain.size())); }

void TlsClient::update_key() {
  require(SSL_key_update(ssl_.get(), SSL_KEY_UPDATE_REQUESTED) == 1 && SSL_do_handshake(ssl_.get()) == 1);
}

void TlsClient::forge(uint8_t type, ByteView content) {
  constexpr size_t kTag = 16;
  Bytes body = join({content, Bytes{type}, Bytes(kTag)});
  Writer<5> header;
  header.u8(SSL3_RT_APPLICATION_DATA).u16(TLS1_2_VERSION).u16(static_cast<uint16_t>(body.size()));
  Bytes nonce = expand(secret_, "tls13 iv", 12);
  for (size_t i = 0; i < 8; ++i) nonce[11 - i] ^= static_cast<uint8_t>(forged_ >> (8 * i));
  ++forged_;

  const auto cipher = owned(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  int size = 0;
  EVP_EncryptInit(cipher.get(), EVP_aes_128_gcm(), expand(secret_, "tls13 key", 16).data(), nonce.data());
  EVP_EncryptUpdate(cipher.get(), nullptr, &size, header.view().data(), 5);
  EVP_EncryptUpdate(cipher.get(), body.data(), &size, body.data(), static_cast<int>(body.size() - kTag));
  EVP_EncryptFinal(cipher.get(), body.data(), &size);
  EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_GET_TAG, kTag, &body[body.size() - kTag]);
  const Bytes record = join({header.view(), body});
  BIO_write(SSL_get_wbio(ssl_.get()), record.data(), static_cast<int>(record.size()));
}

Bytes TlsClient::deliver(size_t piece) {
  Bytes plain;
  Bytes input(piece);
  Bytes buffer(piece + link::TlsSession::kMaxSurplus);
  for (size_t size = 0; BIO_read_ex(SSL_get_wbio(ssl_.get()), input.data(), piece, &size) == 1;) {
    const ByteView more = server.decrypt(ByteView(input).first(size), buffer);
    plain.insert(plain.end(), more.begin(), more.end());
  }
  return plain;
}

}  // namespace relan::test
