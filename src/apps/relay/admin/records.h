// What the store keeps.
#pragma once

#include "apps/relay/admin/json.h"

namespace relan::admin {

struct StoredGame {
  std::string id;
  std::string created;
  std::string settings;  // JSON
};

struct BanRecord {
  // As the API, openbv's file or another node has it. It fills in what is missing, and throws ApiError.
  static BanRecord parse(const JsonFields& fields);
  [[nodiscard]] json::object to_json() const;

  std::string id;  // the same on every node
  std::string name;
  std::string ip;  // an address or a network
  std::string mac;
  std::string at;
  std::string by;
};

struct AuditEntry {
  static AuditEntry parse(const JsonFields& fields);
  [[nodiscard]] json::object to_json() const;

  std::string who;
  std::string action;
  std::string session;
  std::string detail;
  std::string at = timestamp();
};

}  // namespace relan::admin
