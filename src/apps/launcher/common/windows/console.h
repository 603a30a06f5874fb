#pragma once

#include <streambuf>

namespace relan::windows {

// Standard error, in UTF-8. A thread writes it, since a console stands still while text in it is selected,
// and the LAN must not. Beyond kMaxWaiting, further pieces are dropped.
class Console final : public std::streambuf {
 public:
  static constexpr size_t kMaxWaiting = 256;

  static bool write(std::string text);
  static void write_to(const std::wstring& path);
  // Waits for what is queued, but not for long.
  static void drain();

 protected:
  std::streamsize xsputn(const char* text, std::streamsize size) override;
  int overflow(int c) override;
};

}  // namespace relan::windows
