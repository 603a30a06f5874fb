// The relay's record of who is where. Only Relay changes it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "room/port.h"
#include "room/send_queue.h"

namespace relan::room {

struct Room;

struct Seat {
  Member member;
  bool overflowed = false;  // takes no more messages, and goes when the current one is forwarded
  Port* port = nullptr;
  std::unique_ptr<SendQueue> queue;  // made when needed: most messages go straight to the port
  Room* room = nullptr;
};

struct Room {
  std::string name;
  uint64_t epoch = 0;
  std::vector<std::unique_ptr<Seat>> seats;  // by rising index
};

}  // namespace relan::room
