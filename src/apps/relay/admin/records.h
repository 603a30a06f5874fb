// The records that the admin site stores.
#pragma once

#include <set>

#include "apps/relay/admin/json.h"

namespace relan::admin {

struct StoredGame {
  std::string id;
  std::string created;   // RFC 3339
  std::string settings;  // JSON
};

struct BanRecord {
  // Parses a ban from the API, an imported file or another relay process, and fills in defaults. Throws
  // ApiError.
  static BanRecord parse(const JsonFields& fields);
  [[nodiscard]] json::object to_json() const;

  std::string id;    // the same on every relay process that shares the ban
  std::string name;  // the player's name, or a reason
  std::string ip;    // an address or a CIDR network
  std::string mac;
  std::string at;  // when the ban was made, in RFC 3339
  std::string by;  // the admin who made the ban
};

struct AuditEntry {
  static AuditEntry parse(const JsonFields& fields);
  [[nodiscard]] json::object to_json() const;

  std::string who;  // the admin's name
  std::string action;
  std::string session;  // the id of the game concerned, if any
  std::string detail;
  std::string at = timestamp();
  uint64_t id = 0;  // the entry's place in the log, from 1; set only when the entry is read
};

struct StoreChanges {
  // Adds changes that were made after these. A later change of a record replaces an earlier one.
  void append(const StoreChanges& later);
  // Returns a list for the operator, such as "1 ban, 2 audit entries".
  [[nodiscard]] std::string summary() const;

  std::vector<StoredGame> games;           // new or changed
  std::vector<std::string> removed_games;  // ids
  std::vector<BanRecord> bans;
  std::vector<std::string> removed_bans;             // ids
  std::optional<std::set<std::string>> lifted_bans;  // replaces all of AdminStore::lifted_bans()
  std::vector<AuditEntry> audit;
};

}  // namespace relan::admin
