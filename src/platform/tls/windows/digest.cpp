#include "platform/tls/digest.h"

#include "platform/os/system.h"
// These need the Windows headers above.
#include <bcrypt.h>
#include <wincrypt.h>

namespace relan::link {
namespace {

template <size_t Size>
std::array<uint8_t, Size> digest(const wchar_t* name, ULONG flags, ByteView key, ByteView bytes) {
  const auto data = [](ByteView view) { return const_cast<uint8_t*>(view.data()); };
  BCRYPT_ALG_HANDLE algorithm = nullptr;
  BCRYPT_HASH_HANDLE hash = nullptr;
  std::array<uint8_t, Size> result{};
  require(BCryptOpenAlgorithmProvider(&algorithm, name, nullptr, flags) == 0 &&
          BCryptCreateHash(algorithm, &hash, nullptr, 0, data(key), static_cast<ULONG>(key.size()), 0) == 0 &&
          BCryptHashData(hash, data(bytes), static_cast<ULONG>(bytes.size()), 0) == 0 &&
          BCryptFinishHash(hash, result.data(), Size, 0) == 0);
  BCryptDestroyHash(hash);
  BCryptCloseAlgorithmProvider(algorithm, 0);
  return result;
}

}  // namespace

std::string base64(ByteView bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, 0);
  auto size = static_cast<DWORD>(text.size());
  const DWORD form = CRYPT_STRING_BASE64 | CRYPT_STRING_NOCRLF;
  const bool done =
      CryptBinaryToStringA(bytes.data(), static_cast<DWORD>(bytes.size()), form, text.data(), &size) != 0;
  return text.substr(0, done ? size : 0);
}

std::array<uint8_t, 20> sha1(ByteView bytes) { return digest<20>(BCRYPT_SHA1_ALGORITHM, 0, {}, bytes); }

std::array<uint8_t, 32> hmac_sha256(ByteView key, ByteView bytes) {
  return digest<32>(BCRYPT_SHA256_ALGORITHM, BCRYPT_ALG_HANDLE_HMAC_FLAG, key, bytes);
}

}  // namespace relan::link
