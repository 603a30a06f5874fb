// The state files of openbv's server. They are read once, and left as they are.
#pragma once

#include "apps/relay/admin/store.h"

namespace relan::admin {

// Each adds what the file has, or throws Failure.
void read_openbv_sessions(std::string_view text, Changes& changes);
void read_openbv_bans(std::string_view text, Changes& changes);
void read_openbv_audit(std::string_view text, Changes& changes);

// Throws std::runtime_error with the remedy.
Changes read_openbv_files(const std::filesystem::path& folder);

}  // namespace relan::admin
