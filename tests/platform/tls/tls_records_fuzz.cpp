// Fuzzes the TLS server with correctly encrypted records: the TLS session must fail or remain writable.
#include "core/bytes/reader.h"
#include "support/fuzz_target.h"
#include "support/tls_client.h"

namespace relan::fuzz::tls_records_fuzz {
namespace {

// The input is a sequence of records, each a type byte and length-prefixed content.
void body(ByteView input) {
  test::TlsClient client(TLS1_3_VERSION);
  for (Reader script(input); script.remaining() > 0;) {
    const auto type = static_cast<uint8_t>(SSL3_RT_CHANGE_CIPHER_SPEC + script.u8() % 4);
    const ByteView content = script.bytes(script.u8());
    client.forge(type, content);
    check(client.deliver(1 + content.size()).size() <= content.size());
    check(client.server.output().size() < kKiB);

    ByteQueue plain;
    plain.append(bytes_of("pong"));
    client.server.output().clear();
    client.server.encrypt(plain);
    check(plain.empty());
  }
}

Bytes sample(Random& random) {
  Bytes script;
  for (size_t i = random.between(1, 4); i > 0; --i) {
    script.push_back(random.pick<uint8_t>({1, 2, 3, 3, 3}));
    append_counted(script,
                   test::hex(random.pick({"18 00 00 01 01", "18 00", "01 00", "01 00 00 09 03 03", ""})));
  }
  return script;
}

const Target kTarget("tls_records", body, sample);

}  // namespace
}  // namespace relan::fuzz::tls_records_fuzz
