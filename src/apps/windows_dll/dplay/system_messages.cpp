#include "apps/windows_dll/dplay/system_messages.h"

namespace relan::windows::dll {
namespace {

// The first IDirectPlay's messages, which MinGW's headers lack.
constexpr DWORD kDeleteGroupMessage = 0x20;

struct AddPlayerMessage {
  DWORD type;
  DWORD player_type;
  DPID id;
  char long_name[DPLONGNAMELEN];    // NOLINT(*-avoid-c-arrays)
  char short_name[DPSHORTNAMELEN];  // NOLINT(*-avoid-c-arrays)
  DWORD current_players;
};

struct DeletePlayerMessage {
  DWORD type;
  DPID id;
};

// Each method returns one type of system message, and adds what that points to.
struct MessageFiller {
  [[nodiscard]] DWORD kind() const {
    return content.is_group != 0 ? DPPLAYERTYPE_GROUP : DPPLAYERTYPE_PLAYER;
  }
  [[nodiscard]] DPID id() const { return roster.to_game(content.id); }
  [[nodiscard]] DWORD data_size() const { return static_cast<DWORD>(content.data.size()); }
  // The count in a message about a new player does not include that player.
  [[nodiscard]] DWORD earlier_players() const { return content.players - (content.is_group != 0 ? 0 : 1); }

  DPMSG_CREATEPLAYERORGROUP created(DPlayPacker& packer) const {
    return {content.type,
            kind(),
            id(),
            earlier_players(),
            packer.add(content.data),
            data_size(),
            packer.name_of(content),
            content.parent,
            roster.flags_of(content)};
  }

  DPMSG_DESTROYPLAYERORGROUP destroyed(DPlayPacker& packer) const {
    return {content.type,
            kind(),
            id(),
            packer.add(content.local_data),
            static_cast<DWORD>(content.local_data.size()),
            packer.add(content.data),
            data_size(),
            packer.name_of(content),
            content.parent,
            roster.flags_of(content)};
  }

  // A shortcut's message has the same layout.
  DPMSG_ADDPLAYERTOGROUP linked(DPlayPacker& /*packer*/) const { return {content.type, content.other, id()}; }

  DPMSG_SETPLAYERORGROUPDATA data(DPlayPacker& packer) const {
    return {content.type, kind(), id(), packer.add(content.data), data_size()};
  }

  DPMSG_SETPLAYERORGROUPNAME renamed(DPlayPacker& packer) const {
    return {content.type, kind(), id(), packer.name_of(content)};
  }

  DPMSG_SETSESSIONDESC described(DPlayPacker& packer) const {
    return {content.type, packer.describe(content)};
  }

  DPMSG_SECUREMESSAGE secure(DPlayPacker& packer) const {
    return {content.type, content.flags & (DPSEND_SIGNED | DPSEND_ENCRYPTED), id(), packer.add(content.data),
            data_size()};
  }

  DPMSG_CHAT chat(DPlayPacker& packer) const {
    const DPID to = roster.to_game(content.other);
    const DPCHAT text{sizeof text, 0, {packer.add_text(text_of(content.data))}};
    return {content.type,          0, id(), content.is_group != 0 ? 0 : to, content.is_group != 0 ? to : 0,
            packer.add_value(text)};
  }

  DPMSG_SENDCOMPLETE sent(DPlayPacker& /*packer*/) const { return content.sent; }
  DPMSG_GENERIC generic(DPlayPacker& /*packer*/) const { return {content.type}; }

  AddPlayerMessage first_created(DPlayPacker& /*packer*/) const {
    AddPlayerMessage message{content.type, kind(), id(), {}, {}, earlier_players()};
    fill_field(content.long_name, message.long_name);
    fill_field(content.name, message.short_name);
    return message;
  }

  DeletePlayerMessage first_destroyed(DPlayPacker& /*packer*/) const {
    return {content.is_group != 0 ? kDeleteGroupMessage : content.type, id()};
  }

  const DPlayState::Content& content;
  const DPlayRoster& roster;
};

}  // namespace

bool is_in_first_interface(DWORD type) { return type <= DPSYS_SESSIONLOST; }

HRESULT write_message(const DPlayState::Message& message, const DPlayRoster& roster, DPlayForm form,
                      void* buffer, DWORD* size) {
  const MessageFiller filler{*message.content, roster};
  const auto pack = [&](auto method) {
    return DPlayPacker::write(form == DPlayForm::kWide, buffer, size,
                              [&](DPlayPacker& packer) { return (filler.*method)(packer); });
  };
  const bool is_first = form == DPlayForm::kFirst;
  switch (message.content->type) {
    case SessionRecord::kMessage: return copy_to_game(message.content->data, buffer, size);
    case DPSYS_CREATEPLAYERORGROUP:
      return is_first ? pack(&MessageFiller::first_created) : pack(&MessageFiller::created);
    case DPSYS_DESTROYPLAYERORGROUP:
      return is_first ? pack(&MessageFiller::first_destroyed) : pack(&MessageFiller::destroyed);
    case DPSYS_ADDPLAYERTOGROUP:
    case DPSYS_DELETEPLAYERFROMGROUP:
    case DPSYS_ADDGROUPTOGROUP:
    case DPSYS_DELETEGROUPFROMGROUP: return pack(&MessageFiller::linked);
    case DPSYS_SETPLAYERORGROUPDATA: return pack(&MessageFiller::data);
    case DPSYS_SETPLAYERORGROUPNAME: return pack(&MessageFiller::renamed);
    case DPSYS_SETSESSIONDESC: return pack(&MessageFiller::described);
    case DPSYS_SECUREMESSAGE: return pack(&MessageFiller::secure);
    case DPSYS_CHAT: return pack(&MessageFiller::chat);
    case DPSYS_SENDCOMPLETE: return pack(&MessageFiller::sent);
    default: return pack(&MessageFiller::generic);
  }
}

}  // namespace relan::windows::dll
