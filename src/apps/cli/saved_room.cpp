#include "apps/cli/saved_room.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "apps/cli/player_name.h"
#include "apps/messages/invites.h"
#include "core/room/join_request.h"
#include "platform/os/text_file.h"

namespace relan::cli {
namespace {

// Throws std::exception for a field that is missing, or that has another type.
std::optional<SavedRoom> read_saved_fields(const boost::json::object& fields) {
  const auto text = [&](std::string_view key) { return std::string(fields.at(key).as_string()); };
  // GCC 12 destroys a nested aggregate twice if a later initializer throws, so the fields are assigned.
  SavedRoom saved;
  migration::RoomState& state = saved.state;
  saved.name = text("name");
  saved.player = text("player");
  state.invite = std::get<link::Invite>(link::parse_invite(text("invite")));
  state.is_built_in = fields.at("built_in").as_bool();
  migration::RoomLabel& label = state.label.emplace(migration::RoomLabel{.name = text("label")});
  if (!fields.at("seat").is_null()) state.seat = fields.at("seat").to_number<room::Index>();
  for (const auto& seat : fields.at("reserved").as_array())
    state.reserved |= room::seat_bit(seat.to_number<room::Index>());
  const bool is_valid = state.invite.secret && parse_hex(text("key"), state.key) &&
                        parse_hex(text("id"), label.id) && is_valid_room_name(saved.name) &&
                        is_valid_room_name(label.name) && parse_player_name(saved.player);
  return is_valid ? std::optional(saved) : std::nullopt;
}

}  // namespace

std::variant<SavedRoom, std::string> SavedRoom::parse(ByteView file) try {
  if (file.size() > kMaxText) return "the file is too long";
  const std::string text = os::plain_text(text_of(file));
  const boost::json::object fields = boost::json::parse(text).as_object();
  if (fields.at("version").to_number<int64_t>() > kVersion) return "a newer relan wrote the file";
  if (auto saved = read_saved_fields(fields)) return std::move(*saved);
  return "the file is damaged";
} catch (const std::exception&) {
  return "the file is damaged";
}

std::string SavedRoom::text() const {
  boost::json::array reserved;
  for (room::Index seat = 0; room::seat_bit(seat) != 0; ++seat) {
    if ((state.reserved & room::seat_bit(seat)) != 0) reserved.emplace_back(seat);
  }
  const boost::json::object fields{{"version", kVersion},
                                   {"name", name},
                                   {"invite", state.invite.to_string()},
                                   {"built_in", state.is_built_in},
                                   {"id", to_hex(state.label.value().id)},
                                   {"label", state.label.value().name},
                                   {"player", player},
                                   {"key", to_hex(state.key)},
                                   {"seat", state.seat ? boost::json::value(*state.seat) : nullptr},
                                   {"reserved", reserved}};
  return boost::json::serialize(fields) + "\n";
}

bool is_valid_room_name(std::string_view name) {
  const auto is_allowed = [](char c) {
    return is_letter(c) || is_digit(c) || static_cast<uint8_t>(c) >= 0x80 || c == '-' || c == '_' || c == ' ';
  };
  return !name.empty() && name.size() <= migration::RoomLabel::kMaxName && is_utf8(bytes_of(name)) &&
         std::ranges::all_of(name, is_allowed) && trim(name) == name && !name.starts_with('-') &&
         !messages::contains_keyed_invite(name);
}

}  // namespace relan::cli
