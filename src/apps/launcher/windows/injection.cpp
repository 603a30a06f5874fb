#include "apps/launcher/windows/injection.h"

#include <winternl.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "apps/launcher/windows_formats/image.h"
#include "core/bytes/little_endian.h"
#include "core/bytes/text.h"

namespace relan::windows {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kMaxImports = 1024;
constexpr std::string_view kImportedFunction = "relan_answers";  // any export of relan's DLL would do

void check(bool done, const char* action) {
  if (!done)
    throw std::runtime_error(std::string("cannot ") + action + ": " + os::describe(os::last_error()) +
                             ". Try the drop-in DLLs");
}

// An import name must be in the ANSI code page, or ASCII under Wine, so other paths use the 8.3 folder name.
std::string path_of_dll(bool is_64_bit) {
  const std::wstring path = os::folder_of(nullptr) + (is_64_bit ? L"relan64.dll" : L"relan32.dll");
  if (GetFileAttributesW(path.c_str()) == INVALID_FILE_ATTRIBUTES)
    throw std::runtime_error(os::narrow(path) + " is missing. Unpack all of relan into one folder");
  std::wstring short_folder(32768, 0);
  short_folder.resize(GetShortPathNameW(os::folder_of(nullptr).c_str(), short_folder.data(),
                                        static_cast<DWORD>(short_folder.size())));
  const bool is_ascii = std::ranges::all_of(path, [](wchar_t c) { return c < 0x80; });
  const std::wstring chosen =
      is_ascii || short_folder.empty() ? path : short_folder + path.substr(path.rfind(L'\\') + 1);
  std::string name = os::narrow(chosen, CP_ACP);
  if (os::widen(name, CP_ACP) != chosen)
    throw std::runtime_error(
        "relan's folder has letters that Windows cannot load a DLL from. Move it to one such as C:\\relan");
  return name;
}

// Reads the image base from the 64-bit PEB, which a 32-bit process has too.
uintptr_t find_image(HANDLE process) {
  auto* const query = os::native_call<decltype(NtQueryInformationProcess)>("NtQueryInformationProcess");
  PROCESS_BASIC_INFORMATION basic{};
  query(process, ProcessBasicInformation, &basic, sizeof basic, nullptr);
  std::array<uintptr_t, 3> block{};
  check(ReadProcessMemory(process, basic.PebBaseAddress, block.data(), sizeof block, nullptr) != 0,
        "read its memory");
  return block.back();  // ImageBaseAddress
}

Bytes entry_for(uint32_t start, uint32_t size) {
  Bytes entry;
  LittleWriter(entry).u32(start).u32(size);
  return entry;
}

}  // namespace

DllInjection::DllInjection(HANDLE process, bool guard_entry) : process_(process), base_(find_image(process)) {
  const auto parsed = parse_image(read(0, kPage));
  if (const auto* problem = std::get_if<std::string>(&parsed)) throw std::runtime_error("it is " + *problem);
  const auto& image = std::get<Image>(parsed);
  const std::string dll = path_of_dll(image.is_64_bit);

  std::vector<IMAGE_IMPORT_DESCRIPTOR> imports(1);  // the first entry is for relan's DLL
  for (uint32_t at = image.imports.start; at != 0 && imports.size() < kMaxImports; at += sizeof imports[0]) {
    IMAGE_IMPORT_DESCRIPTOR next{};
    std::ranges::copy(read(at, sizeof next), reinterpret_cast<uint8_t*>(&next));
    if (next.Name == 0 || next.FirstThunk == 0) break;
    imports.push_back(next);
  }
  imports.emplace_back();  // a zero entry ends the table

  // Layout: the lookup and address tables (one function each), function name, DLL name, new import table.
  constexpr uint32_t kCallAt = 32;
  constexpr uint32_t kDllAt = 64;
  const size_t imports_at = (kDllAt + dll.size() + 8) / 8 * 8;
  const ByteView table(reinterpret_cast<const uint8_t*>(imports.data()), imports.size() * sizeof imports[0]);
  const uintptr_t place = os::allocate_above(process, base_, imports_at + table.size());
  check(place != 0, "find room in its memory");
  const auto start = static_cast<uint32_t>(place - base_);
  for (IMAGE_IMPORT_DESCRIPTOR& import : imports) {
    // dplayx.dll may not be installed, so import from relan's DLL, which has dplayx.dll's names and ordinals.
    constexpr std::string_view kDirectPlay{"dplayx.dll\0", 11};
    if (import.Name == 0 ||
        !equals_ignoring_case(text_of(read(import.Name, kDirectPlay.size())), kDirectPlay))
      continue;
    import.Name = start + kDllAt;
    import.TimeDateStamp = 0;
  }
  imports.front() = {{start}, 0, 0, start + kDllAt, start + 16};
  Bytes block(imports_at);
  for (const ptrdiff_t list : {0, 16}) std::ranges::copy(entry_for(start + kCallAt, 0), block.begin() + list);
  std::ranges::copy(bytes_of(kImportedFunction), block.begin() + kCallAt + 2);
  std::ranges::copy(bytes_of(dll), block.begin() + kDllAt);
  LittleWriter(block).bytes(table);
  check(os::overwrite(process, place, block.data(), block.size()), "write to its memory");

  if (guard_entry) replace(image.entry, Bytes{0xC3});  // x86 `ret`
  replace(image.imports.entry_offset,
          entry_for(start + static_cast<uint32_t>(imports_at), static_cast<uint32_t>(table.size())));
  if (image.bound_imports.start != 0) replace(image.bound_imports.entry_offset, entry_for(0, 0));
  // The loader makes the import address table (IAT) writable. If the image declares no IAT, the loader uses
  // the section that holds the import table. The new import table is in no section, so declare the old
  // table's section as the IAT.
  if (image.addresses.start == 0 && image.addresses.entry_offset != 0)
    replace(image.addresses.entry_offset, entry_for(image.import_section.start, image.import_section.size));
}

void DllInjection::undo() {
  for (const auto& [place, bytes] : std::exchange(originals_, {}))
    os::overwrite(process_, base_ + place, bytes.data(), bytes.size());
}

// Returns zeros for unreadable memory.
Bytes DllInjection::read(uintptr_t place, size_t size) const {
  Bytes bytes(size);
  ReadProcessMemory(process_, os::handle_from(base_ + place), bytes.data(), size, nullptr);
  return bytes;
}

void DllInjection::replace(uint32_t place, ByteView bytes) {
  originals_.emplace_back(place, read(place, bytes.size()));
  check(os::overwrite(process_, base_ + place, bytes.data(), bytes.size()), "write to its memory");
}

}  // namespace relan::windows
