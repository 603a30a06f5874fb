// Fuzzes "relan blur decode" with arbitrary files.
#include <sstream>

#include "apps/launcher/common/error.h"
#include "core/diagnostics/capture.h"
#include "games/blur/cli/decode.h"
#include "games/blur/protocol/discovery.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::blur_file_fuzz {
namespace {

void body(ByteView input) {
  if (input.empty()) return;
  Bytes file = test::copy(input);
  std::ostringstream output;
  try {
    blur::decode_blur_file({fmemopen(file.data(), file.size(), "r"), std::fclose}, output);
    check(!output.view().empty());
  } catch (const launcher::CommandError& error) {
    check(is_printable(error.what()));
  }
  check(output.view().find_first_of("\x1B\r") == std::string_view::npos);
}

Bytes sample(Random& random) {
  const Bytes request = encode(blur::LanRequest());
  if (random.one_in(2)) {
    const diagnostics::PacketInfo seen{.to = {kLimitedBroadcast, blur::kDiscoveryPort}, .data = request};
    return test::join({diagnostics::Capture::file_header(), diagnostics::Capture().record(seen, {})});
  }
  std::string text;
  for (size_t i = random.between(1, 6); i > 0; --i) {
    text += random.pick<std::string>({test::spaced(request), "log: " + to_hex(request),
                                      "0000  0f 00 00 00  ....", "*", "0010 2c", "00000000: 0f00 0000  ..",
                                      "0000000 000f 0000", "{0x0f, 0x0,", ""});
    text += random.pick({"\n", "\r\n"});
  }
  return test::copy(bytes_of(text));
}

const Target kTarget("blur_file", body, sample);

}  // namespace
}  // namespace relan::fuzz::blur_file_fuzz
