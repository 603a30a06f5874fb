// Fuzzes one input as a map, a trace, a frame for the master, and a server's messages to a bot.
#include <sstream>

#include "games/babo/cli/trace.h"
#include "games/babo/rules/loopback_game.h"
#include "games/babo/rules/master.h"
#include "support/babo_fixture.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::babo_files_fuzz {
namespace {

const babo::MapList& maps() {
  static const babo::MapList kMaps = babo::builtin_maps();
  return kMaps;
}

void play_on(babo::MapList map_list, ByteView from_server) {
  babo::LoopbackGame game({std::move(map_list), [] { return 1U; }});
  run_command(game.world, "dedicate " + game.world.environment.maps.front()->name);
  game.add({"bot"});
  for (int frame = 0; frame < 30; ++frame, game.run_bots()) run_frame(game.world);
  for (Reader script(from_server); script.remaining() > 0; game.run_bots()) {
    if (const auto packet = babo::NetFrame::parse(script.bytes(script.u8())))
      game.send(babo::kEveryone, *packet);
  }
}

void body(ByteView input) {
  auto parsed = babo::Map::parse("x", test::copy(input));
  if (auto* map = std::get_if<babo::Map>(&parsed))
    return play_on({std::make_shared<babo::Map>(std::move(*map))}, {});
  check(is_printable(std::get<std::string>(parsed)));
  play_on(maps(), input);

  babo::Master master([] { return std::vector<babo::ServerRow>(); }, true);
  master.handle(kLoopback, babo::NetFrame::parse(input).value_or(babo::NetFrame()), {});
  for (const auto& answer : master.handle({}, {babo::kListRequest, 0, bytes_of("2.11")}, {}))
    check(answer.id() == babo::kListCount || babo::ServerRow::parse(answer.view())->address == "127.0.0.1");

  std::istringstream trace{std::string(text_of(input))};
  std::ostringstream output;
  try {
    babo::replay_trace(maps(), trace, output);
  } catch (const std::runtime_error& error) {
    check(is_printable(error.what()));
  }
}

Bytes sample(Random& random) {
  if (random.one_in(4)) return maps()[random.below(maps().size())]->file;
  if (random.one_in(4)) return framed(babo::ServerRow{.name = "a", .port = 3333}.encode());
  if (random.one_in(4)) {
    return test::copy(bytes_of(R"({"seed":1,"setup":["dedicate T-Pit"]})"
                               "\n"
                               R"({"f":0,"in":[["open","a"],["msg",1,4,"00"],["con","info"],["lose",1]]})"));
  }
  Bytes script;
  for (size_t i = random.between(1, 12); i > 0; --i) {
    const babo::Id id{
        random.pick<uint16_t>({102, 104, 105, 108, 114, 118, 119, 120, 121, 122, 123, 203, 204, 210})};
    append_counted(script, framed(babo::GameMessage(id, 32)
                                      .copy(0, Bytes(2, random.byte(3)))
                                      .copy(2, random.bytes(random.below(30)))));
  }
  return script;
}

const Target kTarget("babo_files", body, sample);

}  // namespace
}  // namespace relan::fuzz::babo_files_fuzz
