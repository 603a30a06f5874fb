#pragma once

#include "apps/launcher/windows_ipc/session_record.h"
#include "apps/librelan/directplay.h"
#include "core/sessions/local_route.h"

namespace relan::windows {

// The broker's half of a game's DirectPlay object. Every change to the session, also one that the game has
// made, is queued as a SessionRecord. The DLL keeps a copy of the session from these records, and answers the
// game's questions from that copy.
class BrokerSession final : public librelan::DirectPlayBase {
 public:
  struct Room {
    std::optional<link::Invite> invite;
    int32_t hold_seconds = 0;
    uint32_t loss_per_million = 0;
    librelan::RoomHandle::MakeNetwork make_network = nullptr;
    std::shared_ptr<sessions::LocalRoute::Neighbours> neighbours;
  };

  static constexpr size_t kMaxPart = 64 * kKiB;  // a longer record is queued in several parts

  explicit BrokerSession(const Room& room);

  // Each returns a DirectPlay code. The lists are records that describe sessions or create entries.
  // `password` is tested only with the hosts of `application`, or with all hosts if that GUID is zero.
  uint32_t list_sessions(const sessions::Guid& application, std::string_view password,
                         std::vector<SessionRecord>& records);
  uint32_t preview(const sessions::Guid& instance, std::vector<SessionRecord>& records);
  uint32_t host(const SessionRecord& description);
  uint32_t join(const SessionRecord& description);
  uint32_t set_description(const SessionRecord& description);
  // Collects the parts of a message, and sends the message once nothing is `missing`.
  uint32_t send_part(sessions::Id from, sessions::Id to, uint32_t flags, ByteView part, size_t missing);
  void leave();

  void process_events() override;
  [[nodiscard]] bool has_input() const override { return route_.has_op() || DirectPlayBase::has_input(); }

  bool send(room::Class message_class, room::Index to, ByteView payload) override;
  void handle_event(sessions::Event event) override;

 private:
  [[nodiscard]] SessionRecord describe_session() const;
  void queue(SessionRecord record);
  void queue_roster();

  sessions::LocalRoute route_;
  bool is_open_ = false;  // the roster has been queued, so events follow
  Bytes outgoing_;        // the parts of a message so far
};

}  // namespace relan::windows
