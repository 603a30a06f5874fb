// Fuzzes the parsers of relan.exe and its DLLs: relan.ini, PE headers, command lines and DirectPlay
// addresses.
#include "apps/launcher/windows_formats/command_line.h"
#include "apps/launcher/windows_formats/image.h"
#include "apps/launcher/windows_formats/ini.h"
#include "apps/windows_dll/dplay/dp_address.h"
#include "core/bytes/text.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::windows_files_fuzz {
namespace {

using Words = std::vector<std::string>;

void check_ini(ByteView file) {
  const auto result = windows::ini_to_words(file, [](std::string_view ansi) { return printable(ansi); });
  if (const auto* problem = std::get_if<std::string>(&result)) return check(is_printable(*problem));
  // The file must not be able to name a program to run, or any option but these.
  const auto& words = std::get<Words>(result);
  check(!words.front().empty() && !words.front().starts_with('-'));
  for (std::string_view word : std::span(words).subspan(1))
    check(
        word == "--no-direct" || word == "--internet" ||
        (list_contains("--name,--alias,--allow-local,--hold,--ca", take_until(word, '=')) && !word.empty()));
}

// The launcher writes at these offsets, so they must be in bounds.
void check_image(ByteView head) {
  const windows::ReadImage read = [&](uint32_t rva, size_t size) {
    const ByteView rest = head.subspan(std::min<size_t>(rva % 0x1000, head.size()));
    return test::copy(rest.first(std::min(size, rest.size())));
  };
  check(windows::imports_of(read).size() <= 256);
  windows::find_export(read, "LoadLibraryW");
  const auto result = windows::parse_image(head);
  const auto* image = std::get_if<windows::Image>(&result);
  if (image == nullptr) return;
  check(image->imports.entry_offset != 0);
  for (const auto& table : {image->imports, image->bound_imports, image->addresses})
    check(size_t{table.entry_offset} + 8 <= head.size());
  const auto& section = image->import_section;
  check(section.size == 0 || image->imports.start - section.start < section.size);
}

std::string quoted(std::string_view word) {
  std::string text = "\"";
  size_t slashes = 0;
  for (const char letter : word) {
    if (letter == '"') text.append(slashes + 1, '\\');
    slashes = letter == '\\' ? slashes + 1 : 0;
    text += letter;
  }
  return text.append(slashes, '\\') + '"';
}

void check_command_line(std::string_view line) {
  check(line.ends_with(windows::after_dashes(line)));
  const std::string game = quoted(line) + " x";
  const std::string whole = "relan.exe -- " + game;
  const auto words = windows::split_command_line(whole);
  check(words.size() == 4 && words[2].text == line && windows::after_dashes(whole) == game);
}

void body(ByteView input) {
  check_ini(input);
  check_image(input);
  check_command_line(text_of(input));
  if (const auto chunks = windows::parse_dp_address(input))
    check(windows::encode_dp_address(*chunks) == test::copy(input));
}

Bytes sample_image(Random& random) {
  const bool is_64_bit = random.one_in(2);
  Bytes image = test::hex("4d 5a");
  image.resize(0x3C);
  LittleWriter writer(image);
  writer.u32(0x40).u32(0x4550).u16(is_64_bit ? 0x8664 : 0x14C).u16(1).bytes(Bytes(12));
  writer.u16(is_64_bit ? 240 : 224).u16(2).bytes(Bytes(is_64_bit ? 108 : 92)).u32(16);
  writer.bytes(Bytes(8)).u32(0x1100).u32(40).bytes(Bytes(112 + 8)).u32(0x200).u32(0x1000).bytes(Bytes(24));
  return image;
}

Bytes sample(Random& random) {
  if (random.one_in(3)) return sample_image(random);
  const Bytes data = random.bytes(random.below(20));
  if (random.one_in(4))
    return windows::encode_dp_address(std::vector<windows::DpAddressChunk>{{{1}, data}, {}});
  std::string text = random.pick({"", "\uFEFF", "\xFF\xFE", "[relan]\r\n"});
  for (size_t i = random.below(6); i > 0; --i) {
    text += random.pick({"url = ws://a/b#c\n", "Name='a b' ; c\r", "URL=\u201Crelan join a\u201D\n",
                         "version=1\r\n", "ca = \"c:\\a b\\\"\n", "# -- \\\\\"\"\n"});
  }
  return test::copy(bytes_of(text));
}

const Target kTarget("windows_files", body, sample);

}  // namespace
}  // namespace relan::fuzz::windows_files_fuzz
