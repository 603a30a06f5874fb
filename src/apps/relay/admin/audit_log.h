// Pages through and searches the audit log, for the admin API.
#pragma once

#include "apps/relay/admin/store.h"

namespace relan::admin {

struct AuditSearch {
  std::string text;     // in any field of an entry, ignoring case; empty matches every entry
  uint64_t before = 0;  // only entries with a lower id
  size_t limit = 0;
};

// Returns the newest entries that match, oldest first, each with its id and its game's name. Throws ApiError.
json::array search_audit(AdminStore& store, const AuditSearch& search);

}  // namespace relan::admin
