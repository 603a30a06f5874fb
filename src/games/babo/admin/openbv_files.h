// The state files of openbv's server. They are read once, and left as they are.
#pragma once

#include "apps/relay/admin/store.h"

namespace relan::babo {

// Each adds what the file has, or throws ApiError.
void read_openbv_sessions(std::string_view text, admin::Changes& changes);
void read_openbv_bans(std::string_view text, admin::Changes& changes);
void read_openbv_audit(std::string_view text, admin::Changes& changes);

// Adds the contents of all the files in `folder`. Throws std::runtime_error with the remedy.
void read_openbv_files(const std::filesystem::path& folder, admin::Changes& changes);

}  // namespace relan::babo
