#include "games/blur/cli/decode.h"

#include <fmt/core.h>
#include <pcap/pcap.h>

#include <cstring>
#include <iostream>

#include "apps/launcher/common/error.h"
#include "core/diagnostics/captured.h"
#include "core/diagnostics/hex_dump.h"
#include "games/blur/cli/commands.h"
#include "games/blur/protocol/dissector.h"
#include "platform/os/library.h"

namespace relan::blur {
namespace {

using diagnostics::Framing;
using launcher::CommandError;

constexpr size_t kMaxHexDump = 16 * kMiB;

// A stream that replays the bytes read to detect the file type, because a pipe cannot be rewound.
struct PeekedFile {
  static ssize_t read(void* cookie, char* buffer, size_t size) {
    auto& source = *static_cast<PeekedFile*>(cookie);
    if (source.head.empty()) return static_cast<ssize_t>(std::fread(buffer, 1, size, source.file.get()));
    const size_t count = source.head.copy(buffer, size);
    source.head.erase(0, count);
    return static_cast<ssize_t>(count);
  }

  void read_head(size_t size) {
    std::array<char, 4 * kKiB> piece{};
    while (head.size() < size) {
      const size_t count =
          std::fread(piece.data(), 1, std::min(piece.size(), size - head.size()), file.get());
      if (std::ferror(file.get()) != 0)
        throw CommandError(std::string("cannot read the file: ") + std::strerror(errno) + ".");
      head.append(piece.data(), count);
      if (std::feof(file.get()) != 0) break;
    }
  }

  File file;
  std::string head;
};

bool is_capture(std::string_view head) {
  for (const uint32_t magic : {0xA1B2C3D4U, 0xA1B23C4DU, 0x0A0D0D0AU}) {
    if (Reader(bytes_of(head)).u32() == magic || LittleReader(bytes_of(head)).u32() == magic) return true;
  }
  return false;
}

Framing framing_of(int link_type) {
  switch (link_type) {
    case DLT_EN10MB: return Framing::kEthernet;
    case DLT_LINUX_SLL: return Framing::kLinuxCooked;
    case DLT_LINUX_SLL2: return Framing::kLinuxCooked2;
    case DLT_NULL:
    case DLT_LOOP: return Framing::kLoopback;
    case DLT_RAW:
    case DLT_IPV4: return Framing::kNone;
    default:
      throw CommandError(
          fmt::format("the capture has link type {}, which relan does not read. Capture on an Ethernet "
                      "adapter, or on 'any'.",
                      link_type));
  }
}

struct Libpcap : os::Library {
  using Library::Library;

  RELAN_IMPORT(pcap_fopen_offline);
  RELAN_IMPORT(pcap_close);
  RELAN_IMPORT(pcap_datalink);
  RELAN_IMPORT(pcap_next_ex);
  RELAN_IMPORT(pcap_geterr);
};

class CaptureDecoder {
 public:
  explicit CaptureDecoder(std::ostream& output) : output_(output) {}

  void read_capture(PeekedFile& source) {
    const Libpcap libpcap({"libpcap.so.0.8", "libpcap.so.1"});
    if (!libpcap.is_complete())
      throw CommandError(
          "reading a capture needs libpcap. Install it (libpcap0.8 on Debian), or give a hex dump.");
    std::array<char, PCAP_ERRBUF_SIZE> error{};
    FILE* stream = fopencookie(&source, "r", {.read = PeekedFile::read});
    const std::unique_ptr<pcap_t, decltype(&pcap_close)> capture(
        libpcap.pcap_fopen_offline(stream, error.data()), libpcap.pcap_close);
    if (!capture) {
      static_cast<void>(std::fclose(stream));
      throw CommandError("the capture is cut short or damaged in its header: " + printable(error.data()) +
                         ". Save it again.");
    }
    const Framing framing = framing_of(libpcap.pcap_datalink(capture.get()));
    pcap_pkthdr* header = nullptr;
    const uint8_t* bytes = nullptr;
    std::optional<double> start;
    size_t frames = 0;
    int result = 0;
    while ((result = libpcap.pcap_next_ex(capture.get(), &header, &bytes)) == 1) {
      const double time =
          static_cast<double>(header->ts.tv_sec) + static_cast<double>(header->ts.tv_usec) / 1e6;
      start = start.value_or(time);
      ++frames;
      const auto udp = diagnostics::find_udp(framing, {bytes, header->caplen});
      if (udp && (is_blur_port(udp->from.port) || is_blur_port(udp->to.port) || is_recognised(udp->data)))
        show(fmt::format("{} {:.3f}", frames, time - *start), *udp);
    }
    if (result != PCAP_ERROR_BREAK) {
      throw CommandError(
          fmt::format("the capture is cut short or damaged after frame {}: {}. All before that is shown.",
                      frames, printable(libpcap.pcap_geterr(capture.get()))));
    }
    if (shown_ == 0)
      throw CommandError(fmt::format(
          "none of the {} frames is Blur's. Capture UDP 50001 and 3074 while the game searches.", frames));
  }

  void read_hex(ByteView text) {
    for (const diagnostics::HexBlock& block : diagnostics::read_hex_dump(text)) {
      show_block(block);
      if (block.has_odd_digits) output_ << "  a line of it has an odd number of digits\n";
    }
    if (shown_ == 0)
      throw CommandError("the file has no packets. Give a pcap or pcapng file, or a hex dump.");
  }

 private:
  // Finds the UDP datagram in a dump of a whole frame, by trying each link type.
  static std::optional<diagnostics::CapturedUdp> unwrap(ByteView bytes) {
    for (const Framing framing : {Framing::kEthernet, Framing::kNone, Framing::kLinuxCooked,
                                  Framing::kLinuxCooked2, Framing::kLoopback}) {
      if (auto udp = diagnostics::find_udp(framing, bytes)) return udp;
    }
    return std::nullopt;
  }

  static bool is_complete(ByteView bytes) {
    const auto udp = unwrap(bytes);
    return is_recognised(bytes) || (udp && udp->data.size() == udp->size);
  }

  // A block is one packet if its lines start with hex offsets, or if only the joined lines form a packet.
  // Otherwise the block is split at each line that is a complete packet.
  void show_block(const diagnostics::HexBlock& block) {
    Bytes run;
    for (const Bytes& line : block.lines) LittleWriter(run).bytes(line);
    const bool is_list = std::ranges::all_of(block.lines, is_complete);
    if (block.has_offsets || (!is_list && is_complete(run))) return show_hex(block.first_line, run);
    run.clear();
    for (size_t i = 0, start = 0; i <= block.lines.size(); ++i) {
      if (i < block.lines.size() && !is_complete(block.lines[i])) {
        LittleWriter(run).bytes(block.lines[i]);
        continue;
      }
      if (start < i) show_hex(block.first_line + start, std::exchange(run, {}));
      if (i < block.lines.size()) show_hex(block.first_line + i, block.lines[i]);
      start = i + 1;
    }
  }

  void show_hex(size_t line, ByteView bytes) {
    const auto udp = is_recognised(bytes) ? std::nullopt : unwrap(bytes);
    show(fmt::format("line {}", line),
         udp.value_or(diagnostics::CapturedUdp{.size = bytes.size(), .data = bytes}));
  }

  void show(const std::string& place, const diagnostics::CapturedUdp& udp) {
    ++shown_;
    const std::string ends =
        udp.to == Endpoint() ? "" : " " + to_string(udp.from) + " > " + to_string(udp.to);
    output_ << fmt::format("{}{} {} bytes {}\n", place, ends, udp.size,
                           udp.data.size() < udp.size
                               ? fmt::format("cut short: only {} were kept", udp.data.size())
                               : dissector_.describe(udp.data));
  }

  std::ostream& output_;
  Dissector dissector_;
  size_t shown_ = 0;
};

}  // namespace

void decode_blur_file(File file, std::ostream& output) {
  PeekedFile source{std::move(file)};
  source.read_head(4);
  if (is_capture(source.head)) return CaptureDecoder(output).read_capture(source);
  if (source.head.starts_with("\x1F\x8B") || source.head.starts_with("PK\3\4"))
    throw CommandError("the file is compressed. Unpack it first.");
  source.read_head(kMaxHexDump + 1);
  if (source.head.size() > kMaxHexDump)
    throw CommandError("the file is no capture, and is above 16 MiB. Give a part of it.");
  CaptureDecoder(output).read_hex(bytes_of(source.head));
}

int blur_decode(const Words& words) {
  Arguments arguments(
      "relan blur decode FILE",
      "Describes Blur's packets in a pcap or pcapng file, or a hex dump. FILE may be - for standard input.");
  arguments.example("relan blur decode race.pcap", "Describe a capture that was made with --pcap.");
  Words named = words;
  std::ranges::replace(named, "-", "/dev/stdin");
  const auto positional = arguments.parse(named);
  if (!positional) return 0;
  if (positional->size() != 1) throw UsageError("give one file");
  const std::string& path = positional->front();
  File file(path == "/dev/stdin" ? stdin : std::fopen(path.c_str(), "r"), std::fclose);
  if (!file)
    throw CommandError("cannot read '" + cli::printable_word(path) + "': " + std::strerror(errno) +
                       ". Check its path.");
  decode_blur_file(std::move(file), std::cout);
  return 0;
}

}  // namespace relan::blur
