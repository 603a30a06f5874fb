// Imports the state files of openbv's server. The files are never modified.
#pragma once

#include "apps/relay/admin/store.h"

namespace relan::babo {

// Each adds one file's records to `changes`, or throws ApiError.
void read_openbv_sessions(std::string_view text, admin::StoreChanges& changes);
void read_openbv_bans(std::string_view text, admin::StoreChanges& changes);
void read_openbv_audit(std::string_view text, admin::StoreChanges& changes);

// Adds the contents of all the files in `folder`. Throws std::runtime_error with the remedy.
void read_openbv_files(const std::filesystem::path& folder, admin::StoreChanges& changes);

}  // namespace relan::babo
