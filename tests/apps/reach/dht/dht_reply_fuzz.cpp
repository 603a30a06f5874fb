// Fuzzes the parser of DHT replies: a reply is whole, and stays within the limits.
#include "apps/reach/dht/bencode.h"
#include "apps/reach/dht/krpc.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::dht_reply_fuzz {
namespace {

void body(ByteView input) {
  check(dht::bencode::find(input, "r").size() <= input.size());
  const auto reply = dht::parse_reply(input);
  if (!reply) return;
  check(reply->contacts.size() <= dht::kMaxContacts && reply->token.size() <= dht::kMaxToken);
  check(reply->item.value.size() < input.size() && reply->item.seq <= INT64_MAX);
  check(!dht::parse_reply(input.first(input.size() - 1)));
}

Bytes sample(Random& random) {
  std::string text = "d";
  const auto add = [&](std::string_view key, size_t size) {
    text.append(key).append(dht::bencode::string(random.bytes(size)));
  };
  add("1:eli301e2:noe2:ip", 6);
  add("1:rd2:id", 20);
  add("5:nodes", 26 * random.below(20));
  text.append("3:seq").append(dht::bencode::integer(random.next() >> random.below(64)));
  add("3:sig", 64);
  add("5:token", random.below(80));
  add("1:v", random.below(100));
  add("e1:t", 4);
  return test::copy(bytes_of(text + random.pick({"1:y1:re", "1:y1:re", "1:y1:ee", "1:y1:qe"})));
}

const Target kTarget("dht_reply", body, sample);

}  // namespace
}  // namespace relan::fuzz::dht_reply_fuzz
