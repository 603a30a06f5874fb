// A file that parses must have a usable room, and be saved again without a change. An error must be
// printable.
#include "apps/cli/saved_room.h"

#include "support/fuzz_target.h"
#include "support/sim_internet.h"

namespace relan::fuzz::saved_room_fuzz {
namespace {

void body(ByteView input) {
  const auto parsed = cli::SavedRoom::parse(input);
  if (const auto* problem = std::get_if<std::string>(&parsed)) return check(is_printable(*problem));
  const auto& room = std::get<cli::SavedRoom>(parsed);
  check(room.state.invite.secret && room.state.label && cli::is_valid_room_name(room.name));
  check(std::get<cli::SavedRoom>(cli::SavedRoom::parse(bytes_of(room.text()))).text() == room.text());
}

Bytes sample(Random& random) {
  const cli::SavedRoom room{"Skåne 2",
                            {test::SimInternet::invite(random.next()),
                             crypto::Key(random.bytes(crypto::kKeySize)),
                             random.byte(),
                             random.next(),
                             {{{}, "Skåne"}},
                             random.below(2) == 0},
                            "bob"};
  return test::copy(bytes_of(room.text()));
}

const Target kTarget("saved_room", body, sample);

}  // namespace
}  // namespace relan::fuzz::saved_room_fuzz
