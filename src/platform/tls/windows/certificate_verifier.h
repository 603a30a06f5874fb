// Verifies a server's certificate against the system's root store, or against only the CAs in a PEM file.
#pragma once

#include <optional>
#include <string>

#include "core/bytes/non_copyable.h"
#include "platform/os/system.h"
// This needs the Windows headers above.
#include <wincrypt.h>

namespace relan::link {

class CertificateVerifier : NonCopyable {
 public:
  // Throws std::runtime_error with advice if `ca_file` is unusable.
  explicit CertificateVerifier(const std::optional<std::string>& ca_file);
  ~CertificateVerifier();

  // Returns zero if `certificate` is valid for `host`, or else a Windows error code.
  [[nodiscard]] long verify(const CERT_CONTEXT& certificate, const std::string& host) const;

 private:
  HCERTSTORE store_ = nullptr;
  HCERTCHAINENGINE engine_ = nullptr;
};

}  // namespace relan::link
