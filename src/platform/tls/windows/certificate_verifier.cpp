#include "platform/tls/windows/certificate_verifier.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/bytes/text.h"
#include "platform/os/socket.h"
#include "platform/os/win32.h"

namespace relan::link {
namespace {

constexpr DWORD kIgnoreName = 0x1000;  // SECURITY_FLAG_IGNORE_CERT_CN_INVALID

// Returns whether any certificate was added.
bool add_certificates(HCERTSTORE store, std::string_view pem) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  bool added = false;
  for (size_t at = pem.find(kBegin); at != std::string_view::npos; at = pem.find(kBegin)) {
    pem.remove_prefix(at + kBegin.size());
    const std::string_view text = pem.substr(0, pem.find('-'));
    Bytes der(text.size());
    auto size = static_cast<DWORD>(der.size());
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is passed too
    if (size == 0 || !CryptStringToBinaryA(text.data(), size, CRYPT_STRING_BASE64, der.data(), &size, {}, {}))
      continue;
    added |= CertAddEncodedCertificateToStore(store, X509_ASN_ENCODING, der.data(), size,
                                              CERT_STORE_ADD_ALWAYS, nullptr) != 0;
  }
  return added;
}

// Whether `address` is a subjectAltName of the certificate. Windows itself checks only DNS names.
bool lists_address(const CERT_CONTEXT& certificate, const os::SocketAddress& address) {
  const CERT_INFO& info = *certificate.pCertInfo;
  const CERT_EXTENSION* extension =
      CertFindExtension(szOID_SUBJECT_ALT_NAME2, info.cExtension, info.rgExtension);
  CERT_ALT_NAME_INFO* names = nullptr;
  DWORD size = 0;
  if (extension == nullptr ||
      CryptDecodeObjectEx(X509_ASN_ENCODING, szOID_SUBJECT_ALT_NAME2, extension->Value.pbData,
                          extension->Value.cbData, CRYPT_DECODE_ALLOC_FLAG, nullptr,
                          static_cast<void*>(&names), &size) == 0)
    return false;
  const auto all = address.bytes();
  const ByteView wanted = ByteView(all).last(address.ipv4() ? 4 : 16);
  const bool found =
      std::ranges::any_of(std::span(names->rgAltEntry, names->cAltEntry), [&](const auto& name) {
        return name.dwAltNameChoice == CERT_ALT_NAME_IP_ADDRESS &&
               std::ranges::equal(ByteView(name.IPAddress.pbData, name.IPAddress.cbData), wanted);
      });
  LocalFree(names);
  return found;
}

bool store_contains(HCERTSTORE store, const CERT_CONTEXT& wanted) {
  bool found = false;
  for (const CERT_CONTEXT* entry = CertEnumCertificatesInStore(store, nullptr); entry != nullptr;
       entry = CertEnumCertificatesInStore(store, entry)) {
    found = found || std::ranges::equal(ByteView(entry->pbCertEncoded, entry->cbCertEncoded),
                                        ByteView(wanted.pbCertEncoded, wanted.cbCertEncoded));
  }
  return found;
}

}  // namespace

CertificateVerifier::CertificateVerifier(const std::optional<std::string>& ca_file) {
  if (!ca_file) return;
  std::string pem(4 * kMiB, 0);
  std::ifstream file(std::filesystem::path(os::widen(*ca_file)), std::ios::binary);
  pem.resize(static_cast<size_t>(file.read(pem.data(), std::ssize(pem)).gcount()));
  store_ = CertOpenStore(CERT_STORE_PROV_MEMORY, 0, 0, 0, nullptr);  // NOLINT(*-no-int-to-ptr)
  CERT_CHAIN_ENGINE_CONFIG config{.cbSize = sizeof config};
  config.hExclusiveRoot = store_;
  if (add_certificates(store_, pem) && CertCreateCertificateChainEngine(&config, &engine_) != 0) return;
  CertCloseStore(store_, 0);
  throw std::runtime_error(
      "cannot use the CA file '" + printable(*ca_file) +
      "'. Give a readable PEM file with the relay's certificate, or that of its authority.");
}

CertificateVerifier::~CertificateVerifier() {
  if (store_ == nullptr) return;
  CertFreeCertificateChainEngine(engine_);
  CertCloseStore(store_, 0);
}

long CertificateVerifier::verify(const CERT_CONTEXT& certificate, const std::string& host) const {
  const auto address = os::SocketAddress::parse(host);
  if (address && !lists_address(certificate, *address)) return CERT_E_CN_NO_MATCH;
  std::string purpose = szOID_PKIX_KP_SERVER_AUTH;
  char* purposes = purpose.data();
  CERT_CHAIN_PARA parameters{.cbSize = sizeof parameters,
                             .RequestedUsage = {USAGE_MATCH_TYPE_AND, {1, &purposes}}};
  const CERT_CHAIN_CONTEXT* chain = nullptr;
  if (CertGetCertificateChain(engine_, &certificate, nullptr, certificate.hCertStore, &parameters, 0, nullptr,
                              &chain) == 0)
    return CERT_E_CHAINING;

  std::wstring name = os::widen(host.substr(0, host.find_last_not_of('.') + 1));
  SSL_EXTRA_CERT_CHAIN_POLICY_PARA server{
      {sizeof server}, AUTHTYPE_SERVER, address ? kIgnoreName : 0, name.data()};
  const bool pinned = store_ != nullptr && store_contains(store_, certificate);
  CERT_CHAIN_POLICY_PARA policy{sizeof policy, pinned ? DWORD{CERT_CHAIN_POLICY_ALLOW_UNKNOWN_CA_FLAG} : 0,
                                &server};
  CERT_CHAIN_POLICY_STATUS status{sizeof status};
  // NOLINTNEXTLINE(*-no-int-to-ptr)
  const bool checked = CertVerifyCertificateChainPolicy(CERT_CHAIN_POLICY_SSL, chain, &policy, &status) != 0;
  // Wine's policy check accepts a chain that ends in no root, so test for a partial chain here.
  const bool rooted = pinned || (chain->TrustStatus.dwErrorStatus & CERT_TRUST_IS_PARTIAL_CHAIN) == 0;
  CertFreeCertificateChain(chain);
  return checked && rooted ? static_cast<long>(status.dwError) : CERT_E_CHAINING;
}

}  // namespace relan::link
