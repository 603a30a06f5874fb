// From OpenSSL, or on Windows from the system.
#pragma once

#include <array>
#include <string>

#include "core/bytes/bytes.h"

namespace relan::link {

std::string base64(ByteView bytes);
std::array<uint8_t, 20> sha1(ByteView bytes);
std::array<uint8_t, 32> hmac_sha256(ByteView key, ByteView bytes);

}  // namespace relan::link
