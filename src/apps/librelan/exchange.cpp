// Implements <relan/exchange.h>: the players of a racing game exchange their controls for each tick.
#include "core/netcode/exchange.h"

#include "apps/librelan/protocol_handle.h"
#include "core/room/payloads.h"

namespace relan::librelan {
namespace {

using netcode::Exchange;

struct ExchangeHandle final : OfKind<HandleKind::kExchange, MatchHandle<Exchange>> {
  static constexpr std::string_view kName = "race";
};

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
    const relan::ByteView encoded = view_of(bytes, size);
    if (encoded.size() != RELAN_CONTROLS_SIZE || !relan::netcode::is_valid({encoded[0]}))
      return fail(RELAN_INVALID, "controls have exactly 3 bytes, and the first is below 0xB0.");
    *controls = relan::netcode::decode_controls({encoded[0], encoded[1], encoded[2]});
    return RELAN_OK;
  });
}

relan_exchange* relan_exchange_join(const char* url, const relan_exchange_options* options) {
  return create_call<relan_exchange>(options, [&](const auto& validated) -> void* {
    if (validated.racer >= Exchange::kMaxRacers || validated.racers > Exchange::kMaxRacers)
      return fail("there can be 8 racers, with the numbers 0 to 7.");
    const auto handle = std::make_shared<ExchangeHandle>();
    if (!handle->join(url, validated, relan::room::payload::kExchange)) return nullptr;
    handle->game =
        std::make_unique<Exchange>(*handle, static_cast<uint8_t>(validated.racer),
                                   static_cast<uint8_t>(validated.racers == 0 ? 2 : validated.racers));
    return add_handle(handle);
  });
}

int relan_exchange_leave(relan_exchange* race) { return close_handle<ExchangeHandle>(race); }

int relan_exchange_give(relan_exchange* race, const relan_controls* controls) {
  return handle_call<ExchangeHandle>(race, [&](ExchangeHandle& handle) -> int {
    if (controls == nullptr) return fail_null("controls");
    return handle.game->give(*controls) ? RELAN_OK : fail(RELAN_AGAIN, "16 commands are waiting to be sent.");
  });
}

int relan_exchange_take(relan_exchange* race, relan_exchange_tick* tick) {
  return handle_call<ExchangeHandle>(race, [&](ExchangeHandle& handle) -> int {
    if (!check_output(tick, "tick")) return RELAN_INVALID;
    const auto taken = handle.game->take();
    if (!taken) {
      if (handle.game->failure().empty() && !handle.has_lost_room()) return 0;
      return fail(RELAN_CLOSED, "the race is over. relan_exchange_failure() says why.");
    }
    relan_exchange_tick out{sizeof out, taken->number, taken->racing};
    std::ranges::copy(taken->controls, out.controls);
    write_sized(out, *tick);
    return 1;
  });
}

int relan_exchange_failure(relan_exchange* race, char* text, size_t capacity) {
  return explain_failure<ExchangeHandle>(race, text, capacity);
}
int relan_exchange_drops(relan_exchange* race, char* text, size_t capacity) {
  return list_drops<ExchangeHandle>(race, text, capacity);
}
