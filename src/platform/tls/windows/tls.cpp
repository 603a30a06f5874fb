#include "platform/tls/tls.h"

#include <algorithm>
#include <stdexcept>

#include "platform/os/win32.h"
#include "platform/tls/windows/certificate_verifier.h"
// These need the Windows headers above.
#define SECURITY_WIN32
#include <schannel.h>
#include <security.h>

namespace relan::link {
namespace {

constexpr ULONG kContextFlags = ISC_REQ_SEQUENCE_DETECT | ISC_REQ_REPLAY_DETECT | ISC_REQ_CONFIDENTIALITY |
                                ISC_REQ_ALLOCATE_MEMORY | ISC_REQ_STREAM | ISC_REQ_USE_SUPPLIED_CREDS;

// An array of SecBuffers with the descriptor that SSPI calls take.
template <size_t Count>
struct Buffers {
  SecBufferDesc* get() {
    list = {SECBUFFER_VERSION, Count, items.data()};
    return &list;
  }

  [[nodiscard]] ByteView find(ULONG type) const {
    const auto found = std::ranges::find(items, type, &SecBuffer::BufferType);
    if (found == items.end()) return {};
    return {static_cast<uint8_t*>(found->pvBuffer), found->cbBuffer};
  }

  std::array<SecBuffer, Count> items{};
  SecBufferDesc list{};
};

SecBuffer buffer_of(MutableBytes bytes, ULONG type) {
  return {static_cast<ULONG>(bytes.size()), type, bytes.data()};
}

void keep_last(Bytes& bytes, size_t count) {
  bytes.erase(bytes.begin(), bytes.end() - static_cast<ptrdiff_t>(count));
}

}  // namespace

struct TlsContext::Schannel {
  // Only TLS 1.2, which every Windows since 7 has.
  explicit Schannel(const std::optional<std::string>& ca_file) : verifier(ca_file) {
    SCHANNEL_CRED settings{
        .dwVersion = SCHANNEL_CRED_VERSION,
        .grbitEnabledProtocols = SP_PROT_TLS1_2_CLIENT,
        .dwFlags = SCH_CRED_MANUAL_CRED_VALIDATION | SCH_CRED_NO_DEFAULT_CREDS | SCH_USE_STRONG_CRYPTO};
    std::wstring package = UNISP_NAME_W;
    const long status = AcquireCredentialsHandleW(nullptr, package.data(), SECPKG_CRED_OUTBOUND, nullptr,
                                                  &settings, nullptr, nullptr, &credentials, nullptr);
    if (status != SEC_E_OK)
      throw std::runtime_error("cannot start TLS: " + os::describe(status) + ". Try a ws:// relay.");
  }
  ~Schannel() { FreeCredentialsHandle(&credentials); }

  CertificateVerifier verifier;
  CredHandle credentials{};
};

struct TlsSession::Schannel {
  TlsContext context;
  std::string host;
  std::optional<CtxtHandle> handle;
  SecPkgContext_StreamSizes sizes{};
  Bytes input;  // holds a partial record between calls
};

TlsContext::TlsContext() = default;

TlsContext TlsContext::for_client(const std::optional<std::string>& ca_file) {
  TlsContext result;
  result.context_ = std::make_shared<Schannel>(ca_file);
  return result;
}

TlsSession::TlsSession(const TlsContext& /*context*/)
    : state_(State::kFailed), error_(os::describe(SEC_E_UNSUPPORTED_FUNCTION)) {}

TlsSession::TlsSession(const TlsContext& context, const std::string& host)
    : schannel_(std::make_unique<Schannel>(Schannel{context, host})) {
  continue_handshake();
}

TlsSession::~TlsSession() {
  if (schannel_ && schannel_->handle) DeleteSecurityContext(&*schannel_->handle);
}

void TlsSession::continue_handshake() {
  Schannel& tls = *schannel_;
  long status = SEC_I_CONTINUE_NEEDED;
  while (status == SEC_I_CONTINUE_NEEDED && (!tls.handle || !tls.input.empty())) {
    Buffers<2> in{{buffer_of(tls.input, SECBUFFER_TOKEN)}};
    Buffers<1> out{{buffer_of({}, SECBUFFER_TOKEN)}};
    CtxtHandle next = tls.handle.value_or(CtxtHandle());
    ULONG granted = 0;
    status = InitializeSecurityContextW(
        &tls.context.context_->credentials, tls.handle ? &*tls.handle : nullptr, os::widen(tls.host).data(),
        kContextFlags, 0, 0, tls.handle ? in.get() : nullptr, 0, &next, out.get(), &granted, nullptr);
    if (status == SEC_E_INCOMPLETE_MESSAGE) return;
    if (status != SEC_E_OK && status != SEC_I_CONTINUE_NEEDED)
      return fail(State::kFailed, os::describe(status));
    tls.handle = next;
    output_.append(out.find(SECBUFFER_TOKEN));
    if (out.items[0].pvBuffer != nullptr) FreeContextBuffer(out.items[0].pvBuffer);
    keep_last(tls.input, in.items[1].BufferType == SECBUFFER_EXTRA ? in.items[1].cbBuffer : 0);
  }
  if (status != SEC_E_OK) return;
  const CERT_CONTEXT* certificate = nullptr;
  status = QueryContextAttributesW(&*tls.handle, SECPKG_ATTR_REMOTE_CERT_CONTEXT,
                                   static_cast<void*>(&certificate));
  if (status == SEC_E_OK) status = tls.context.context_->verifier.verify(*certificate, tls.host);
  CertFreeCertificateContext(certificate);
  if (status != SEC_E_OK) return fail(State::kUntrusted, os::describe(status));
  QueryContextAttributesW(&*tls.handle, SECPKG_ATTR_STREAM_SIZES, &tls.sizes);
  established_ = true;
}

MutableBytes TlsSession::decrypt(ByteView input, MutableBytes buffer) {
  if (state_ != State::kOpen) return {};
  Bytes& unread = schannel_->input;
  unread.insert(unread.end(), input.begin(), input.end());
  if (!established_) continue_handshake();
  size_t filled = 0;
  size_t left = unread.size();
  while (established_ && state_ == State::kOpen && left > 0) {
    Buffers<4> record{{buffer_of(MutableBytes(unread).last(left), SECBUFFER_DATA)}};
    const long status = DecryptMessage(&*schannel_->handle, record.get(), 0, nullptr);
    if (status == SEC_E_INCOMPLETE_MESSAGE) break;
    const ByteView plain = record.find(SECBUFFER_DATA);
    if (status != SEC_E_OK || plain.size() > buffer.size() - filled) {
      fail(status == SEC_I_CONTEXT_EXPIRED ? State::kEnded : State::kFailed, os::describe(status));
      break;
    }
    std::ranges::copy(plain, buffer.subspan(filled).begin());
    filled += plain.size();
    left = record.find(SECBUFFER_EXTRA).size();
  }
  keep_last(unread, left);
  if (state_ == State::kOpen && left > 128 * kKiB) fail(State::kFailed, os::describe(SEC_E_ILLEGAL_MESSAGE));
  return buffer.first(filled);
}

void TlsSession::encrypt(ByteQueue& plain) {
  if (state_ == State::kOpen && !established_) return;
  while (state_ == State::kOpen && !plain.empty()) {
    const SecPkgContext_StreamSizes& sizes = schannel_->sizes;
    const ByteView part = plain.view().first(std::min<size_t>(plain.size(), sizes.cbMaximumMessage));
    Bytes bytes(sizes.cbHeader + part.size() + sizes.cbTrailer);
    const MutableBytes space(bytes);
    std::ranges::copy(part, space.subspan(sizes.cbHeader).begin());
    Buffers<4> record{{buffer_of(space.first(sizes.cbHeader), SECBUFFER_STREAM_HEADER),
                       buffer_of(space.subspan(sizes.cbHeader, part.size()), SECBUFFER_DATA),
                       buffer_of(space.last(sizes.cbTrailer), SECBUFFER_STREAM_TRAILER)}};
    plain.consume(part.size());
    const long status = EncryptMessage(&*schannel_->handle, 0, record.get(), 0);
    if (status != SEC_E_OK) {
      fail(State::kFailed, os::describe(status));
      break;
    }
    const size_t size = record.items[0].cbBuffer + record.items[1].cbBuffer + record.items[2].cbBuffer;
    output_.append(space.first(size));
  }
  plain.clear();
}

// Sends no close_notify: this side is always a client, and the WebSocket close handshake marks the end.
void TlsSession::close() {}

}  // namespace relan::link
