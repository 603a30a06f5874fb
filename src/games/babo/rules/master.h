// The master server: the list of games that clients browse.
#pragma once

#include <functional>
#include <map>

#include "core/bytes/address.h"
#include "core/bytes/time.h"
#include "games/babo/rules/world.h"

namespace relan::babo {

// Message IDs on a master connection. 1001 and 1002 have other meanings on a game connection.
inline constexpr Id kListRow{997};  // one ServerRow
inline constexpr Id kListRequest{999};
inline constexpr Id kWithdrawal{1001};  // a game server removes its row
inline constexpr Id kListCount{1002};   // how many rows follow, or -1 for a wrong version

inline constexpr uint16_t kMasterPort = 10207;
inline constexpr std::string_view kListVersion = "2.11";

// One game's entry in the list.
struct ServerRow {
  static ServerRow of(World& world);
  // Returns nullopt if the payload is too short or the port is zero.
  static std::optional<ServerRow> parse(ByteView payload);
  [[nodiscard]] GameMessage encode() const;

  std::string map;
  std::string name;
  bool has_password = false;
  std::string address;  // empty means the same address as the master
  uint16_t port = 0;
  int players = 0;
  int slots = 0;  // the player limit
  int mode = 0;   // a Mode value
};

// Stores the rows that other servers register, and answers list requests.
class Master {
 public:
  static constexpr Duration kFirstReport = std::chrono::seconds(5);  // delay after a game server starts
  static constexpr Duration kReportInterval = std::chrono::seconds(20);
  static constexpr Duration kLifetime = std::chrono::seconds(60);  // of a row that is not reported again
  static constexpr size_t kMaxRows = 1024;
  static constexpr size_t kMaxRowsPerAddress = 64;

  // `own` returns this process's games, which are listed first. `takes_rows` lets other servers register.
  Master(std::function<std::vector<ServerRow>()> own, bool takes_rows)
      : own_(std::move(own)), takes_rows_(takes_rows) {}

  // Returns the replies to send. A row is listed under its sender's address, which must be IPv4.
  std::vector<GameMessage> handle(std::optional<Ipv4> from, const NetFrame& packet, Time now);
  [[nodiscard]] const Drops& drops() const { return drops_; }

 private:
  struct Listed {
    ServerRow row;
    Time expiry;
  };

  using Rows = std::map<std::string, Listed>;  // by "address:port"

  void register_row(Ipv4 from, ByteView payload, Time now);
  // Returns whether `address` may add a row. In a full list, the address with the most rows loses one.
  bool make_room(const std::string& address);
  Rows::iterator remove(Rows::iterator entry);  // returns the next entry

  std::function<std::vector<ServerRow>()> own_;
  bool takes_rows_;
  Rows listed_;
  std::map<std::string, size_t> row_counts_;  // by address
  Drops drops_;
};

}  // namespace relan::babo
