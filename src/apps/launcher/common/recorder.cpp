#include "apps/launcher/common/recorder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "apps/launcher/common/error.h"
#include "apps/launcher/common/messages.h"
#include "core/bytes/text.h"

#ifdef _WIN32
#include "platform/os/win32.h"
#endif

namespace relan::launcher {
namespace {

bool write_all(int file, ByteView bytes) {
  while (!bytes.empty()) {
    const auto size = write(file, bytes.data(), static_cast<unsigned>(bytes.size()));
    // A game may have made the terminal non-blocking.
    if (size <= 0 && errno != EINTR && errno != EAGAIN) return false;
    if (size <= 0) std::this_thread::sleep_for(os::Spool::kInterval);
    if (size > 0) bytes = bytes.subspan(static_cast<size_t>(size));
  }
  return true;
}

// A capture has all that the players say to each other, so it is for its owner alone.
int create(const std::string& path) {
#ifdef _WIN32
  return _wopen(os::widen(path).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_BINARY | O_NOINHERIT,
                S_IREAD | S_IWRITE);
#else
  return open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
#endif
}

// Opening a named pipe waits for its reader, so that is left to the thread. The file is open until we exit.
os::Spool::Sink sink_for(const std::string& path) {
  struct stat status{};
  const bool is_pipe = stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode);
  const int opened = is_pipe ? -1 : create(path);
  if (opened < 0 && !is_pipe) {
    throw Error("cannot write the capture '" + printable(path) + "': " + std::strerror(errno) +
                ". Give --pcap a file in a folder of yours.");
  }
  return [path, file = std::make_shared<int>(opened)](ByteView bytes) {
    if (*file < 0) *file = create(path);
    return write_all(*file, bytes);
  };
}

// In whole lines, so that the game's own output comes between them.
bool write_lines(ByteView bytes) {
  for (std::string_view rest = text_of(bytes); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n') + 1);
    if (!write_all(STDERR_FILENO, bytes_of(line))) return false;
    rest.remove_prefix(line.size());
  }
  return true;
}

}  // namespace

Recorder::Recorder(const LaunchOptions& options, Drops& drops)
    : options_(options),
      drops_(drops),
      start_since_1970_(std::chrono::floor<Duration>(std::chrono::system_clock::now().time_since_epoch())) {
  if (options.pcap_file)
    pcap_.emplace(sink_for(*options.pcap_file)).write(diagnostics::Capture::file_header());
  if (options.trace > 0) trace_.emplace(write_lines);
}

std::function<void(const diagnostics::PacketInfo&, Time)> Recorder::intake() {
  if (!trace_ && !pcap_) return {};
  return [this](const diagnostics::PacketInfo& seen, Time now) { record(seen, now); };
}

void Recorder::record(const diagnostics::PacketInfo& seen, Time now) {
  const Duration age = std::max(now - start_, Duration());
  if (trace_ && !tell_in_turn(seen.trace(options_.trace, age))) drops_.add(Drop::kTraceOverflow);
  if (pcap_ && !pcap_->write(capture_.record(seen, start_since_1970_ + age))) drops_.add(Drop::kPcapOverflow);
}

bool Recorder::tell_in_turn(std::string_view line) {
  return trace_ ? trace_->write(bytes_of("relan: " + std::string(line) + "\n")) : tell(line);
}

Recorder::~Recorder() {
  if (trace_) trace_->finish();
  if (!pcap_ || (pcap_->finish() && drops_[Drop::kPcapOverflow] == 0)) return;
  tell("the capture '" + printable(*options_.pcap_file) +
       "' is incomplete: its file was stalled, full or closed. Write it to a local disk with room.");
}

}  // namespace relan::launcher
