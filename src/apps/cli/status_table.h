// Formats one room of "relan status" for a terminal.
#pragma once

#include <string>
#include <string_view>

namespace relan::cli {

// `report` is from launcher::status_report(). With names of up to 11 characters, a row fits in 80 columns.
// Players paste the table into bug reports, so the table shows no member's real address.
std::string status_table(std::string_view report);

}  // namespace relan::cli
