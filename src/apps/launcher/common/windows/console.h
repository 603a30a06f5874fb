#pragma once

#include <streambuf>

namespace relan::windows {

// Writes UTF-8 to standard error from a background thread, because a console blocks writers while text is
// selected, which would stall the LAN.
class Console final : public std::streambuf {
 public:
  // Queues `text`. Returns false, and drops the text, if the queue is full.
  static bool write(std::string text);
  static void write_to(const std::wstring& path);  // sends all further output to this file
  // Waits up to 2 s for the queue to empty.
  static void drain();

 protected:
  std::streamsize xsputn(const char* text, std::streamsize size) override;
  int overflow(int c) override;
};

}  // namespace relan::windows
