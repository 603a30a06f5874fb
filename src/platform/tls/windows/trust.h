#pragma once

#include <optional>
#include <string>

#include "core/bytes/non_copyable.h"
#include "platform/os/system.h"
// It needs that first.
#include <wincrypt.h>

namespace relan::link {

// Whose certificates are believed: the system's authorities, or only those of a PEM file.
class Trust : NonCopyable {
 public:
  // Throws std::runtime_error with the remedy.
  explicit Trust(const std::optional<std::string>& ca_file);
  ~Trust();

  // Zero, or why it is not believed to be that host's.
  [[nodiscard]] long judge(const CERT_CONTEXT& certificate, const std::string& host) const;

 private:
  HCERTSTORE store_ = nullptr;
  HCERTCHAINENGINE engine_ = nullptr;
};

}  // namespace relan::link
