// Imports the state files of openbv, a third-party Babo Violent server. The files are never modified.
#pragma once

#include "apps/relay/admin/store.h"

namespace relan::babo {

// Each adds one file's records to `changes`, or throws ApiError.
void read_openbv_sessions(std::string_view text, admin::StoreChanges& changes);
void read_openbv_bans(std::string_view text, admin::StoreChanges& changes);
void read_openbv_audit(std::string_view text, admin::StoreChanges& changes);

// Imports sessions.json, bans.json and audit.log from `folder`, where present. Throws std::runtime_error.
void read_openbv_files(const std::filesystem::path& folder, admin::StoreChanges& changes);

}  // namespace relan::babo
