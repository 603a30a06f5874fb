#include "apps/reach/quic/null_crypto.h"

#include <array>
#include <cstring>

#include "apps/reach/quic/connection.h"

namespace relan::quic {
namespace {

constexpr uint8_t kHandshakeMessage = 1;
constexpr std::array<uint8_t, 8> kZeros{};  // every IV and secret
constexpr ngtcp2_crypto_aead_ctx kNoAead{};
constexpr ngtcp2_crypto_cipher_ctx kNoCipher{};
constexpr ngtcp2_crypto_ctx kNullSuite{
    .aead = {.max_overhead = kTagSize}, .max_encryption = UINT64_MAX, .max_decryption_failure = UINT64_MAX};

int callback_result(bool ok) { return ok ? 0 : NGTCP2_ERR_CALLBACK_FAILURE; }

bool install_initial_keys(ngtcp2_conn* conn) {
  ngtcp2_conn_set_initial_crypto_ctx(conn, &kNullSuite);
  return ngtcp2_conn_install_initial_key(conn, &kNoAead, kZeros.data(), &kNoCipher, &kNoAead, kZeros.data(),
                                         &kNoCipher, kZeros.size()) == 0;
}

bool install_handshake_keys(ngtcp2_conn* conn) {
  const uint8_t* zeros = kZeros.data();
  const size_t size = kZeros.size();
  ngtcp2_conn_set_crypto_ctx(conn, &kNullSuite);
  return ngtcp2_conn_install_rx_handshake_key(conn, &kNoAead, zeros, size, &kNoCipher) == 0 &&
         ngtcp2_conn_install_tx_handshake_key(conn, &kNoAead, zeros, size, &kNoCipher) == 0;
}

bool install_application_keys(ngtcp2_conn* conn, bool transmit) {
  const auto install = transmit ? ngtcp2_conn_install_tx_key : ngtcp2_conn_install_rx_key;
  return install(conn, kZeros.data(), kZeros.size(), &kNoAead, kZeros.data(), kZeros.size(), &kNoCipher) == 0;
}

// ngtcp2 takes the peer's parameters only in their encoded form.
bool set_peer_params(ngtcp2_conn* conn, bool of_server) {
  const ngtcp2_transport_params params = transport_params(of_server);
  const auto type = of_server ? NGTCP2_TRANSPORT_PARAMS_TYPE_ENCRYPTED_EXTENSIONS
                              : NGTCP2_TRANSPORT_PARAMS_TYPE_CLIENT_HELLO;
  std::array<uint8_t, 256> encoded{};
  const ngtcp2_ssize size = ngtcp2_encode_transport_params(encoded.data(), encoded.size(), type, &params);
  return size > 0 &&
         ngtcp2_conn_decode_remote_transport_params(conn, encoded.data(), static_cast<size_t>(size)) == 0;
}

bool send_handshake_message(ngtcp2_conn* conn, ngtcp2_crypto_level level) {
  return ngtcp2_conn_submit_crypto_data(conn, level, &kHandshakeMessage, 1) == 0;
}

// Each end receives one message at the Initial level, and then one at the Handshake level.
int on_handshake_message(ngtcp2_conn* conn, ngtcp2_crypto_level level, uint64_t offset, const uint8_t* data,
                         size_t size, void* /*user*/) {
  if (offset != 0 || size != 1 || data[0] != kHandshakeMessage) return NGTCP2_ERR_CALLBACK_FAILURE;
  const bool server = ngtcp2_conn_is_server(conn) != 0;
  if (level == NGTCP2_CRYPTO_LEVEL_INITIAL) {
    if (!set_peer_params(conn, !server) || !install_handshake_keys(conn)) return NGTCP2_ERR_CALLBACK_FAILURE;
    return callback_result(!server || (send_handshake_message(conn, level) &&
                                       send_handshake_message(conn, NGTCP2_CRYPTO_LEVEL_HANDSHAKE)));
  }
  if (level != NGTCP2_CRYPTO_LEVEL_HANDSHAKE) return NGTCP2_ERR_CALLBACK_FAILURE;
  const bool ok = install_application_keys(conn, false) && install_application_keys(conn, true) &&
                  (server || send_handshake_message(conn, level));
  if (ok) ngtcp2_conn_handshake_completed(conn);
  return callback_result(ok);
}

}  // namespace

ngtcp2_transport_params transport_params(bool of_server) {
  ngtcp2_transport_params params;
  ngtcp2_transport_params_default(&params);
  params.initial_max_streams_bidi = of_server ? Connection::kMaxStreams : 0;
  params.initial_max_stream_data_bidi_local = kStreamWindow;
  params.initial_max_stream_data_bidi_remote = kStreamWindow;
  params.initial_max_data = kConnectionWindow;
  params.max_ack_delay = 5 * NGTCP2_MILLISECONDS;
  return params;
}

ngtcp2_callbacks null_crypto_callbacks() {
  ngtcp2_callbacks callbacks{};
  callbacks.client_initial = [](ngtcp2_conn* conn, void*) {
    return callback_result(install_initial_keys(conn) &&
                           send_handshake_message(conn, NGTCP2_CRYPTO_LEVEL_INITIAL));
  };
  callbacks.recv_client_initial = [](ngtcp2_conn* conn, const ngtcp2_cid* id, void*) {
    return callback_result(id->datalen == 0 && install_initial_keys(conn));
  };
  callbacks.recv_crypto_data = on_handshake_message;
  callbacks.encrypt = [](uint8_t* out, auto, auto, const uint8_t* in, size_t size, auto...) {
    std::memmove(out, in, size);
    std::memset(out + size, 0, kTagSize);
    return 0;
  };
  callbacks.decrypt = [](uint8_t* out, auto, auto, const uint8_t* in, size_t size, auto...) {
    if (size <= kTagSize) return NGTCP2_ERR_DECRYPT;
    std::memmove(out, in, size - kTagSize);
    return 0;
  };
  callbacks.hp_mask = [](uint8_t* mask, auto...) {
    std::memset(mask, 0, NGTCP2_HP_MASKLEN);
    return 0;
  };
  callbacks.update_key = [](ngtcp2_conn*, uint8_t*, uint8_t*, auto, uint8_t* rx_iv, auto, uint8_t* tx_iv,
                            auto...) {
    std::memset(rx_iv, 0, kZeros.size());
    std::memset(tx_iv, 0, kZeros.size());
    return 0;
  };
  callbacks.delete_crypto_aead_ctx = [](auto...) {};
  callbacks.delete_crypto_cipher_ctx = [](auto...) {};
  // ngtcp2 requires these callbacks, but the protocol has no Retry, no connection ids and no migration.
  callbacks.recv_retry = [](auto...) { return NGTCP2_ERR_CALLBACK_FAILURE; };
  callbacks.get_new_connection_id = [](auto...) { return NGTCP2_ERR_CALLBACK_FAILURE; };
  callbacks.get_path_challenge_data = [](auto...) { return NGTCP2_ERR_CALLBACK_FAILURE; };
  return callbacks;
}

}  // namespace relan::quic
