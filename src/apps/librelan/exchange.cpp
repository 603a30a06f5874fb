// <relan/exchange.h>
#include "core/netcode/exchange.h"

#include "apps/librelan/match_handle.h"
#include "core/room/payloads.h"

namespace relan::librelan {
namespace {

using netcode::Exchange;

struct Racer final : MatchHandle<Exchange> {
  static constexpr Kind kKind = Kind::kExchange;
  static constexpr std::string_view kName = "race";

  explicit Racer(std::shared_ptr<RoomHandle> seat) : MatchHandle(kKind, std::move(seat)) {}
};

template <typename Body>
int with(relan_exchange* race, Body body) {
  return lodger_call<Racer, int>(race, RELAN_INVALID, RELAN_NO_MEMORY, body);
}

}  // namespace
}  // namespace relan::librelan

using namespace relan::librelan;

int relan_controls_encode(const relan_controls* controls, void* bytes, size_t capacity) {
  return call([&]() -> int {
    if (controls == nullptr || bytes == nullptr) return fail_null("the controls and their bytes");
    if (capacity < RELAN_CONTROLS_SIZE) return fail(RELAN_TOO_SMALL, "controls need 3 bytes.");
    std::ranges::copy(relan::netcode::encode_controls(*controls), space_of(bytes, capacity).begin());
    return RELAN_OK;
  });
}

int relan_controls_decode(relan_controls* controls, const void* bytes, size_t size) {
  return call([&]() -> int {
    if (controls == nullptr) return fail_null("controls");
    const relan::ByteView given = view_of(bytes, size);
    if (given.size() != RELAN_CONTROLS_SIZE || !relan::netcode::is_valid({given[0]}))
      return fail(RELAN_INVALID, "controls have exactly 3 bytes, and the first is below 0xB0.");
    *controls = relan::netcode::decode_controls({given[0], given[1], given[2]});
    return RELAN_OK;
  });
}

relan_exchange* relan_exchange_join(const char* url, const relan_exchange_options* options) {
  return call<relan_exchange*>(nullptr, [&]() -> relan_exchange* {
    const auto given = read_sized(options);
    if (!given) return nullptr;
    if (given->racer >= Exchange::kMaxRacers || given->racers > Exchange::kMaxRacers)
      return fail("there can be 8 racers, with the numbers 0 to 7.");
    auto seat = take_players_seat(url, *given, relan::room::payload::kExchange);
    if (!seat) return nullptr;
    const auto racer = std::make_shared<Racer>(std::move(seat));
    racer->game = std::make_unique<Exchange>(*racer, static_cast<uint8_t>(given->racer),
                                             static_cast<uint8_t>(given->racers == 0 ? 2 : given->racers));
    return static_cast<relan_exchange*>(give_handle(racer));
  });
}

int relan_exchange_leave(relan_exchange* race) {
  return with(race, [&](Racer& /*racer*/) {
    runtime().handles().close(id_of(race));
    return RELAN_OK;
  });
}

int relan_exchange_give(relan_exchange* race, const relan_controls* controls) {
  return with(race, [&](Racer& racer) -> int {
    if (controls == nullptr) return fail_null("controls");
    return racer.game->give(*controls) ? RELAN_OK : fail(RELAN_AGAIN, "16 commands are waiting to be sent.");
  });
}

int relan_exchange_take(relan_exchange* race, relan_exchange_tick* tick) {
  return with(race, [&](Racer& racer) -> int {
    if (tick == nullptr) return fail_null("tick");
    if (!check_size(tick, sizeof *tick, false)) return RELAN_INVALID;
    const auto taken = racer.game->take();
    if (!taken) {
      if (racer.game->failure().empty() && !racer.has_lost_its_room()) return 0;
      return fail(RELAN_CLOSED, "the race is over. relan_exchange_failure() says why.");
    }
    relan_exchange_tick given{sizeof given, taken->number, taken->racing};
    std::ranges::copy(taken->controls, given.controls);
    write_sized(given, *tick);
    return 1;
  });
}

int relan_exchange_failure(relan_exchange* race, char* text, size_t capacity) {
  return explain_lodger<Racer>(race, text, capacity);
}
int relan_exchange_drops(relan_exchange* race, char* text, size_t capacity) {
  return list_drops<Racer>(race, text, capacity);
}
