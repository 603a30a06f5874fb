#include "apps/launcher/windows/injection.h"

#include <psapi.h>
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

std::wstring find_dll(bool is_64_bit) {
  std::wstring path = os::folder_of(nullptr) + (is_64_bit ? L"relan64.dll" : L"relan32.dll");
  if (GetFileAttributesW(path.c_str()) == INVALID_FILE_ATTRIBUTES)
    throw std::runtime_error(os::narrow(path) + " is missing. Unpack all of relan into one folder");
  return path;
}

// An import name must be shorter than MAX_PATH, and in the ANSI code page, or ASCII under Wine. Other paths
// use the 8.3 folder name.
std::string import_name_of_dll(bool is_64_bit) {
  const std::wstring path = find_dll(is_64_bit);
  std::wstring short_folder(32768, 0);
  short_folder.resize(GetShortPathNameW(os::folder_of(nullptr).c_str(), short_folder.data(),
                                        static_cast<DWORD>(short_folder.size())));
  const bool is_plain =
      path.size() < MAX_PATH && std::ranges::all_of(path, [](wchar_t c) { return c < 0x80; });
  const std::wstring chosen =
      is_plain || short_folder.empty() ? path : short_folder + path.substr(path.rfind(L'\\') + 1);
  std::string name = os::narrow(chosen, CP_ACP);
  if (os::widen(name, CP_ACP) != chosen)
    throw std::runtime_error(
        "relan's folder has letters that Windows cannot load a DLL from. Move it to one such as C:\\relan");
  if (name.size() >= MAX_PATH)
    throw std::runtime_error("the path of relan's folder is too long. Move it to one such as C:\\relan");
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

// Returns zeros for unreadable memory.
Bytes read_memory(HANDLE process, uintptr_t at, size_t size) {
  Bytes bytes(size);
  ReadProcessMemory(process, os::handle_from(at), bytes.data(), size, nullptr);
  return bytes;
}

Image read_image(HANDLE process, uintptr_t base) {
  const auto parsed = parse_image(read_memory(process, base, kPage));
  if (const auto* problem = std::get_if<std::string>(&parsed)) throw std::runtime_error("it is " + *problem);
  return std::get<Image>(parsed);
}

// Returns zero if the process has not loaded kernel32.dll.
uintptr_t find_kernel32(HANDLE process) {
  std::array<HMODULE, 64> first{};  // kernel32.dll is among the first to be loaded
  DWORD size = 0;
  BOOL is_32_bit = FALSE;
  IsWow64Process(process, &is_32_bit);
  if (EnumProcessModulesEx(process, first.data(), sizeof first, &size,
                           is_32_bit != 0 ? LIST_MODULES_32BIT : LIST_MODULES_64BIT) == 0)
    return 0;
  for (HMODULE module : std::span(first).first(std::min(first.size(), size / sizeof(HMODULE)))) {
    std::array<wchar_t, MAX_PATH> name{};
    GetModuleBaseNameW(process, module, name.data(), MAX_PATH);
    if (lstrcmpiW(name.data(), L"kernel32.dll") == 0) return reinterpret_cast<uintptr_t>(module);
  }
  return 0;
}

Bytes entry_for(uint32_t start, uint32_t size) {
  Bytes entry;
  LittleWriter(entry).u32(start).u32(size);
  return entry;
}

}  // namespace

DllInjection::DllInjection(HANDLE process, bool guard_entry) : process_(process), base_(find_image(process)) {
  const Image image = read_image(process, base_);
  const std::string dll = import_name_of_dll(image.is_64_bit);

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
    // DirectPlay may not be installed, so import from relan's DLL, which has the same names and ordinals.
    // dplay.dll is the DLL of DirectX 1 and 2.
    if (import.Name == 0) continue;
    const std::string name = to_lower(text_of(read(import.Name, sizeof "dplayx.dll")));
    if (!list_contains("dplayx.dll,dplay.dll", name.substr(0, name.find('\0')))) continue;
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

Bytes DllInjection::read(uintptr_t place, size_t size) const {
  return read_memory(process_, base_ + place, size);
}

void DllInjection::replace(uint32_t place, ByteView bytes) {
  originals_.emplace_back(place, read(place, bytes.size()));
  check(os::overwrite(process_, base_ + place, bytes.data(), bytes.size()), "write to its memory");
}

bool has_loaded_imports(HANDLE process) { return find_kernel32(process) != 0; }

// The process may be 32-bit, so the address of LoadLibraryW() comes from its own kernel32.dll.
void load_dll_remotely(HANDLE process) {
  constexpr DWORD kLoadTimeoutMs = 10'000;
  const std::wstring dll = find_dll(read_image(process, find_image(process)).is_64_bit);
  const uintptr_t kernel32 = find_kernel32(process);
  const uint32_t load_library = find_export(
      [&](uint32_t rva, size_t size) { return read_memory(process, kernel32 + rva, size); }, "LoadLibraryW");
  if (load_library == 0) throw std::runtime_error("cannot find LoadLibraryW in it. Try the drop-in DLLs");
  const size_t size = (dll.size() + 1) * sizeof(wchar_t);
  void* const path = VirtualAllocEx(process, nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  check(path != nullptr && WriteProcessMemory(process, path, dll.c_str(), size, nullptr) != 0,
        "write to its memory");
  const os::Handle thread(CreateRemoteThread(
      process, nullptr, 0, reinterpret_cast<LPTHREAD_START_ROUTINE>(kernel32 + load_library), path, 0,
      nullptr));
  check(thread != nullptr, "start a thread in it");
  WaitForSingleObject(thread.get(), kLoadTimeoutMs);
}

}  // namespace relan::windows
