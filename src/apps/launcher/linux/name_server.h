#pragma once

#include <functional>
#include <memory>

#include "apps/launcher/common/drops.h"
#include "core/bytes/address.h"
#include "platform/os/event_loop.h"

namespace relan::launcher {

// The game's DNS server under --internet. It asks the machine's C library, so the game resolves what any
// other program does: through every name server in turn, with the search domains, and through the modules in
// nsswitch.conf. Those calls block, so they run on threads, which exist only while there are queries.
class NameServer : NonCopyable {
 public:
  struct Answer {
    Endpoint to;
    Bytes message;
    bool names_room_address = false;  // the machine found an address that the room's subnet hides
  };
  using Handler = std::function<void(const Answer&)>;

  static constexpr size_t kMaxThreads = 32;
  // A query above this number of unanswered ones fails at once.
  static constexpr size_t kMaxQueries = 1024;
  static constexpr size_t kMaxQuerySize = 1024;

  // `handler` runs on the loop's thread.
  NameServer(os::EventLoop& loop, Drops& drops, Handler handler);
  ~NameServer();

  void handle_query(Endpoint from, ByteView message);

 private:
  struct Shared;  // with the threads, which can outlive this object

  static void work(Shared& shared);
  void deliver_answers();

  Drops& drops_;
  Handler handler_;
  std::shared_ptr<Shared> shared_;
  size_t unanswered_ = 0;
  os::Watch watch_;
};

}  // namespace relan::launcher
