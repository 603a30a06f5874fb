// Fuzzes parse_request(): every target names a room, and adding extension parameters never changes the room.
#include "core/room/join_request.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::request_target_fuzz {
namespace {

void body(ByteView input) {
  const std::string_view target = text_of(input);
  const room::JoinRequest request = room::parse_request(target);
  check(!request.room.empty() && !request.room.starts_with('/') && !request.room.ends_with('/'));
  check(request.room.find('?') == std::string::npos);
  check(request.extended || request.tag == 0);
  check(room::is_reserved(request.room) == room::is_reserved(request.room + "/below"));
  check(room::parse_request(room::add_parameters(request.room, request)) == request);

  const room::JoinRequest asking{.room = request.room, .extended = true, .tag = 7};
  check(room::parse_request(room::add_parameters(target, asking)) == asking);
  const room::JoinRequest holding{.room = request.room, .extended = true, .hold_seconds = 5};
  check(room::parse_request(room::add_parameters(target, holding)) == holding);
}

Bytes sample(Random& random) {
  std::string target = "/";
  for (size_t i = random.below(4); i > 0; --i) target += random.pick({"/", "a", "admin", "%41", "Room"});
  target += random.pick({"", "?"});
  for (size_t i = random.below(4); i > 0; --i) {
    target += random.pick(
        {"relan=1&", "tag=10&", "x=", "relan=999&", "hold=30&", "resume=000102030405060708090a0b0c0d0e0f&"});
  }
  return test::copy(bytes_of(target));
}

const Target kTarget("request_target", body, sample);

}  // namespace
}  // namespace relan::fuzz::request_target_fuzz
