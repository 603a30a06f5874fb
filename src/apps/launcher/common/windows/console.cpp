#include "apps/launcher/common/windows/console.h"

#include <condition_variable>
#include <deque>
#include <thread>

#include "apps/launcher/common/messages.h"
#include "platform/os/win32.h"

namespace relan::windows {
namespace {

struct OutputQueue {
  static constexpr size_t kMaxPieces = 256;

  OutputQueue() {
    std::thread([this] { run(); }).detach();
  }

  [[noreturn]] void run() {
    for (std::unique_lock lock(mutex);; changed.notify_all()) {
      changed.wait(lock, [this] { return !pieces.empty(); });
      const std::string text = pieces.front();
      HANDLE to = output;
      lock.unlock();
      const std::wstring wide = os::widen(text);
      DWORD count = 0;
      if (GetConsoleMode(to, &count) == 0 ||
          WriteConsoleW(to, wide.data(), static_cast<DWORD>(wide.size()), &count, nullptr) == 0)
        WriteFile(to, text.data(), static_cast<DWORD>(text.size()), &count, nullptr);
      lock.lock();
      pieces.pop_front();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::string> pieces;
  HANDLE output = GetStdHandle(STD_ERROR_HANDLE);
};

OutputQueue& queue() {
  static auto* const instance = new OutputQueue;  // never freed, because its thread never ends
  return *instance;
}

}  // namespace

bool Console::write(std::string text) {
  const std::lock_guard lock(queue().mutex);
  if (queue().pieces.size() >= OutputQueue::kMaxPieces) return false;
  queue().pieces.push_back(std::move(text));
  queue().changed.notify_all();
  return true;
}

bool Console::write_to(const std::wstring& path) {
  HANDLE file = CreateFileW(path.c_str(), GENERIC_WRITE, FILE_SHARE_READ, nullptr, CREATE_ALWAYS, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE) return false;
  const std::lock_guard lock(queue().mutex);
  queue().output = file;
  return true;
}

void Console::drain() {
  std::unique_lock lock(queue().mutex);
  queue().changed.wait_for(lock, std::chrono::seconds(2), [] { return queue().pieces.empty(); });
}

std::streamsize Console::xsputn(const char* text, std::streamsize size) {
  write({text, static_cast<size_t>(size)});
  return size;
}

int Console::overflow(int c) {
  if (c != traits_type::eof()) write({static_cast<char>(c)});
  return 0;
}

}  // namespace relan::windows

bool relan::launcher::write_to_standard_error(const std::string& text) {
  return windows::Console::write(text);
}
