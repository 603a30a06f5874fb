#include "apps/launcher/common/windows/alerts.h"

#include <atomic>
#include <thread>

#include "apps/launcher/common/messages.h"
#include "apps/launcher/common/windows/console.h"
#include "platform/os/win32.h"

namespace relan::windows {
namespace {

constexpr int kMaxOpenAlerts = 4;

std::atomic<bool> alerts_are_enabled = false;
std::atomic<int> open_alerts = 0;

}  // namespace

void enable_alerts() { alerts_are_enabled = true; }

void alert(const std::string& text) {
  if (!alerts_are_enabled || text.empty() || open_alerts >= kMaxOpenAlerts) return;
  std::wstring sentence = os::widen(text);
  if (!text.starts_with("relan")) CharUpperBuffW(sentence.data(), 1);
  ++open_alerts;
  std::thread([sentence] {
    MessageBoxW(nullptr, sentence.c_str(), L"relan", MB_ICONWARNING | MB_SETFOREGROUND | MB_TOPMOST);
    --open_alerts;
  }).detach();
}

void warn_player(const std::string& text) {
  launcher::print_notice("warning: " + text);
  alert(text);
}

void await_alerts() {
  constexpr DWORD kIntervalMs = 50;
  if (open_alerts > 0) Console::drain();
  while (open_alerts > 0) Sleep(kIntervalMs);
}

}  // namespace relan::windows
