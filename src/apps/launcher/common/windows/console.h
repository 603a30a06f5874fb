#pragma once

#include <streambuf>

namespace relan::windows {

// Writes UTF-8 to standard error from a background thread, because a console blocks writers while text is
// selected, which would stall the LAN.
class Console final : public std::streambuf {
 public:
  // Queues `text`. Returns false, and drops the text, if the queue is full.
  static bool write(std::string text);
  // Sends all further output to this file. Returns false, and changes nothing, if the file cannot be written.
  static bool write_to(const std::wstring& path);
  // Waits up to 2 s for the queue to empty.
  static void drain();

 protected:
  std::streamsize xsputn(const char* text, std::streamsize size) override;
  int overflow(int c) override;
};

}  // namespace relan::windows
