// The command line of "relan serve", and of "gasm-relay".
#pragma once

#include "cli/arguments.h"
#include "cli/babo/hosting.h"
#include "service/options.h"

namespace relan::cli {

enum class Dialect : uint8_t { kRelan, kBabo, kGasmRelay };

struct ServeOptions {
  struct TlsFiles {
    std::string chain;
    std::string key;
  };

  service::ServerOptions server;
  std::optional<TlsFiles> tls_files;
  BaboOptions babo;
};

// Gives nothing if help was printed.
std::optional<ServeOptions> parse_serve_options(const Words& words, Dialect dialect);

}  // namespace relan::cli
