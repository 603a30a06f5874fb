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

// Only the owner may read the file, because a capture holds all of the players' traffic.
int create_private(const std::string& path) {
#ifdef _WIN32
  return _wopen(os::widen(path).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_BINARY | O_NOINHERIT,
                S_IREAD | S_IWRITE);
#else
  return open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
#endif
}

// Opening a FIFO blocks until it has a reader, so the spool's thread does that. The file is never closed.
os::Spool::Sink sink_for(const std::string& path) {
  struct stat status{};
  const bool is_pipe = stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode);
  const int opened = is_pipe ? -1 : create_private(path);
  if (opened < 0 && !is_pipe) {
    throw CommandError("cannot write the capture '" + printable(path) + "': " + std::strerror(errno) +
                       ". Give --pcap a file in a folder that you can write to.");
  }
  return [path, file = std::make_shared<int>(opened)](ByteView bytes) {
    if (*file < 0) *file = create_private(path);
    return write_all(*file, bytes);
  };
}

// Writes one line at a time, so that the game's own output does not land inside a line.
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

std::function<void(const diagnostics::PacketInfo&, Time)> Recorder::packet_callback() {
  if (!trace_ && !pcap_) return {};
  return [this](const diagnostics::PacketInfo& packet, Time now) { record(packet, now); };
}

void Recorder::record(const diagnostics::PacketInfo& packet, Time now) {
  const Duration age = std::max(now - start_, Duration());
  if (trace_ && !print_in_order(packet.trace(options_.trace, age))) drops_.add(Drop::kTraceOverflow);
  if (pcap_ && !pcap_->write(capture_.record(packet, start_since_1970_ + age)))
    drops_.add(Drop::kPcapOverflow);
}

bool Recorder::print_in_order(std::string_view line) {
  return trace_ ? trace_->write(bytes_of("relan: " + std::string(line) + "\n")) : print_notice(line);
}

Recorder::~Recorder() {
  if (trace_) trace_->finish();
  if (!pcap_ || (pcap_->finish() && drops_[Drop::kPcapOverflow] == 0)) return;
  print_notice("the capture '" + printable(*options_.pcap_file) +
               "' is incomplete: its file was stalled, full or closed. Write it to a local disk with room.");
}

}  // namespace relan::launcher
