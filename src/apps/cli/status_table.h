// Formats one room of "relan status" for a terminal.
#pragma once

#include <boost/json/value.hpp>
#include <string>

namespace relan::cli {

// `room` is from launcher::status_report(), with or without its "invite". With names of up to 11 characters,
// a row fits in 80 columns. Players paste the table into bug reports, so the table shows no member's real
// address.
std::string status_table(const boost::json::value& room);

}  // namespace relan::cli
