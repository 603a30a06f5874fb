#include "platform/tls/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "core/bytes/text.h"
#include "platform/os/fd.h"

namespace relan::link {
namespace {

// Key updates, tickets and renegotiation attempts cost far more CPU than their size suggests. The other end
// may send this many, plus one per MiB of input.
constexpr size_t kControlAllowance = 32;

// Clears OpenSSL's error queue and describes its first entry, which is the root cause.
std::string pop_error() {
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) return os::describe(ERR_GET_REASON(error));
  const char* reason = ERR_reason_error_string(error);
  return reason == nullptr ? "unknown error" : reason;
}

void check_file(int result, const std::string& what, const std::string& file, const std::string& remedy) {
  if (result == 1) return;
  throw std::runtime_error("cannot use the " + what + " '" + printable(file) + "': " + pop_error() + ". " +
                           remedy);
}

}  // namespace

TlsContext::TlsContext() {
  // No cleanup at exit, because a game that links librelan may still be closing its connections then.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
  context_.reset(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  if (!context_) throw std::runtime_error("cannot start OpenSSL: " + pop_error() + ". Check openssl.cnf.");
  SSL_CTX_set_min_proto_version(context_.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context_.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context_.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context_.get(), 0);
}

TlsContext TlsContext::for_server(const std::string& chain_file, const std::string& key_file) {
  TlsContext result;
  SSL_CTX* context = result.context_.get();
  // Without this callback, OpenSSL would block the relay to prompt for a passphrase.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  check_file(SSL_CTX_use_certificate_chain_file(context, chain_file.c_str()), "certificate", chain_file,
             "Give a readable PEM file with the whole chain, such as fullchain.pem.");
  const std::string remedy = "Give a readable PEM file with that certificate's key, and no passphrase.";
  check_file(SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM), "key", key_file,
             remedy);
  check_file(SSL_CTX_check_private_key(context), "key", key_file, remedy);
  return result;
}

void trust_system_store(SSL_CTX* context) {
  SSL_CTX_set_default_verify_paths(context);
  // A statically linked OpenSSL knows only the build system's certificate directory.
  const bool has_default =
      access(X509_get_default_cert_dir(), F_OK) == 0 || std::getenv("SSL_CERT_FILE") != nullptr;
  for (const char* file :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (!has_default && access(file, R_OK) == 0 && SSL_CTX_load_verify_file(context, file) == 1) break;
  }
}

TlsContext TlsContext::for_client(const std::optional<std::string>& ca_file) {
  TlsContext result;
  SSL_CTX* context = result.context_.get();
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  if (ca_file) {
    check_file(SSL_CTX_load_verify_file(context, ca_file->c_str()), "CA file", *ca_file,
               "Give a readable PEM file with the relay's certificate, or that of its authority.");
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
  } else {
    trust_system_store(context);
  }
  return result;
}

// OpenSSL callbacks, including a BIO that reads input_ and writes output_.
struct TlsSession::Callbacks {
  static int read(BIO* bio, char* to, size_t capacity, size_t* done) {
    ByteView& input = static_cast<TlsSession*>(BIO_get_data(bio))->input_;
    BIO_clear_retry_flags(bio);
    if (input.empty()) BIO_set_retry_read(bio);
    *done = std::min(capacity, input.size());
    std::copy_n(input.begin(), *done, reinterpret_cast<uint8_t*>(to));
    input = input.subspan(*done);
    return *done > 0 ? 1 : 0;
  }

  static int write(BIO* bio, const char* from, size_t size, size_t* done) {
    static_cast<TlsSession*>(BIO_get_data(bio))->output_.append(bytes_of({from, size}));
    *done = size;
    return 1;
  }

  // Counts alerts sent and handshake messages received after the handshake.
  static void on_message(int writing, int /*version*/, int type, const void* /*data*/, size_t /*size*/,
                         SSL* /*ssl*/, void* argument) {
    auto& session = *static_cast<TlsSession*>(argument);
    if (session.established_ && type == (writing != 0 ? SSL3_RT_ALERT : SSL3_RT_HANDSHAKE))
      ++session.control_messages_;
  }

  static void on_state_change(const SSL* ssl, int where, int /*result*/) {
    if (where == SSL_CB_HANDSHAKE_DONE)
      static_cast<TlsSession*>(BIO_get_data(SSL_get_rbio(ssl)))->established_ = true;
  }

  static const BIO_METHOD* make_bio_method() {
    BIO_METHOD* method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "relan");
    BIO_meth_set_read_ex(method, read);
    BIO_meth_set_write_ex(method, write);
    BIO_meth_set_ctrl(method, [](BIO*, int call, long, void*) { return call == BIO_CTRL_FLUSH ? 1L : 0L; });
    return method;
  }
};

TlsSession::TlsSession(const TlsContext& context) : ssl_(SSL_new(context.context_.get())) {
  static const BIO_METHOD* const kMethod = Callbacks::make_bio_method();
  BIO* bio = BIO_new(kMethod);
  require(ssl_ != nullptr && bio != nullptr);
  BIO_set_data(bio, this);
  SSL_set_bio(ssl_, bio, bio);
  SSL_set_info_callback(ssl_, Callbacks::on_state_change);
  SSL_set_msg_callback(ssl_, Callbacks::on_message);
  SSL_set_msg_callback_arg(ssl_, this);
  SSL_set_accept_state(ssl_);
}

TlsSession::TlsSession(const TlsContext& context, const std::string& host) : TlsSession(context) {
  SSL_set_connect_state(ssl_);
  X509_VERIFY_PARAM* check = SSL_get0_param(ssl_);
  X509_VERIFY_PARAM_set_hostflags(check, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  if (X509_VERIFY_PARAM_set1_ip_asc(check, host.c_str()) != 1) {
    // In OpenSSL an empty name matches any host, and a leading dot matches any subdomain.
    std::string name = host.substr(0, host.find_last_not_of('.') + 1);
    if (name.empty() || name.front() == '.') name = "invalid";
    require(X509_VERIFY_PARAM_set1_host(check, name.data(), name.size()) == 1);
    SSL_ctrl(ssl_, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
  }
  ERR_clear_error();
  check_result(SSL_do_handshake(ssl_));
}

TlsSession::~TlsSession() { SSL_free(ssl_); }

MutableBytes TlsSession::decrypt(ByteView input, MutableBytes buffer) {
  require(buffer.size() >= input.size() + kMaxSurplus);
  input_ = input;
  size_t filled = 0;
  received_ += input.size();
  while (state_ == State::kOpen && !input_.empty()) {
    size_t size = 0;
    const int result = SSL_read_ex(ssl_, &buffer[filled], buffer.size() - filled, &size);
    filled += size;
    check_result(result);
  }
  input_ = {};
  // A partial post-handshake message would block writes forever. Only servers need to split such messages.
  const bool stuck = established_ && SSL_is_server(ssl_) != 0 && SSL_is_init_finished(ssl_) == 0;
  if (state_ == State::kOpen && (stuck || control_messages_ > kControlAllowance + received_ / kMiB))
    fail(State::kFailed, "the other end keeps starting handshakes");
  return buffer.first(filled);
}

void TlsSession::encrypt(ByteQueue& plain) {
  if (state_ == State::kOpen && SSL_is_init_finished(ssl_) == 0) return;
  size_t size = 0;
  if (state_ <= State::kEnded && !plain.empty())
    check_result(SSL_write_ex(ssl_, plain.view().data(), plain.size(), &size));
  plain.clear();
}

void TlsSession::close() {
  if (state_ <= State::kEnded && SSL_is_init_finished(ssl_) != 0) SSL_shutdown(ssl_);
  ERR_clear_error();
}

void TlsSession::check_result(int result) {
  if (result == 1) return;
  const int error = SSL_get_error(ssl_, result);
  if (error == SSL_ERROR_WANT_READ) return;
  fail(error == SSL_ERROR_ZERO_RETURN ? State::kEnded : State::kFailed, pop_error());
  const long verdict = SSL_get_verify_result(ssl_);
  if (verdict != X509_V_OK) fail(State::kUntrusted, X509_verify_cert_error_string(verdict));
}

}  // namespace relan::link
