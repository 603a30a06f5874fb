#pragma once

#include <relan/directplay.h>

#include "apps/librelan/session_handle.h"

namespace relan::librelan {

// Base class of the DirectPlay objects of ports and of relan.exe, with DirectPlay's codes.
class DirectPlayBase : public OfKind<HandleKind::kDirectPlay, SessionHandle> {
 public:
  static constexpr std::string_view kName = "DirectPlay";
  static constexpr relan_dp_result kInvalid = RELAN_DPERR_INVALIDPARAMS;
  static constexpr relan_dp_result kNoMemory = RELAN_DPERR_OUTOFMEMORY;
  static constexpr relan_dp_result kPending = RELAN_DPERR_CONNECTING;
  static constexpr relan_dp_result kNoMessage = RELAN_DPERR_NOMESSAGES;
  static constexpr relan_dp_result kTooSmall = RELAN_DPERR_BUFFERTOOSMALL;

  using OfKind::OfKind;

  static relan_dp_result to_code(Result result) {
    switch (result) {
      case Result::kOk: return RELAN_DP_OK;
      case Result::kNotInRoom:
      case Result::kNoSuchSession:
      case Result::kUnanswered: return RELAN_DPERR_NOCONNECTION;
      case Result::kInSession: return RELAN_DPERR_ALREADYINITIALIZED;
      case Result::kNoSession: return RELAN_DPERR_NOSESSIONS;
      case Result::kWrongPassword: return RELAN_DPERR_INVALIDPASSWORD;
      case Result::kNoRoom: return RELAN_DPERR_NONEWPLAYERS;
      case Result::kNotAllowed: return RELAN_DPERR_ACCESSDENIED;
      case Result::kUnknownId: return RELAN_DPERR_INVALIDPLAYER;
      case Result::kTooLarge: return RELAN_DPERR_INVALIDPARAMS;
      case Result::kBusy: return RELAN_DPERR_BUSY;
      case Result::kPending: return kPending;
      case Result::kFull: break;
    }
    return RELAN_DPERR_GENERIC;
  }

  // Returns zero once the room is joined, and otherwise an error.
  relan_dp_result check_connection() {
    if (!initialized) return RELAN_DPERR_UNINITIALIZED;
    if (!connect()) return RELAN_DPERR_NOCONNECTION;
    return is_in_room() ? RELAN_DP_OK : kPending;
  }

  // Returns the player or the group, or null.
  [[nodiscard]] const sessions::Entry* find(sessions::Id id) const {
    const sessions::Entry* group = session.groups().find(id);
    return group != nullptr ? group : session.players().find(id);
  }

  static uint32_t system_type(sessions::Event::Type type) {
    using enum sessions::Event::Type;
    switch (type) {
      case kPlayerAdded:
      case kGroupAdded: return RELAN_DPSYS_CREATEPLAYERORGROUP;
      case kPlayerRemoved:
      case kGroupRemoved: return RELAN_DPSYS_DESTROYPLAYERORGROUP;
      case kPlayerData: return RELAN_DPSYS_SETPLAYERORGROUPDATA;
      case kPlayerName: return RELAN_DPSYS_SETPLAYERORGROUPNAME;
      case kLinked: return RELAN_DPSYS_ADDPLAYERTOGROUP;
      case kUnlinked: return RELAN_DPSYS_DELETEPLAYERFROMGROUP;
      case kNested: return RELAN_DPSYS_ADDGROUPTOGROUP;
      case kUnnested: return RELAN_DPSYS_DELETEGROUPFROMGROUP;
      case kDescription: return RELAN_DPSYS_SETSESSIONDESC;
      case kHostChanged: return RELAN_DPSYS_HOST;
      default: return RELAN_DPSYS_SESSIONLOST;
    }
  }

  bool initialized = false;  // relan_dp_initialize_connection() has succeeded
};

}  // namespace relan::librelan
