#include "apps/windows_dll/dplay/providers.h"

#include "apps/windows_dll/dplay/dp_address.h"
#include "core/winsock/addresses.h"

namespace relan::windows::dll {

Bytes compound_address(std::span<const DPCOMPOUNDADDRESSELEMENT> elements) {
  auto total = static_cast<DWORD>(kChunkHead + sizeof(DWORD));
  std::vector<DpAddressChunk> chunks{
      {std::bit_cast<decltype(DpAddressChunk::type)>(DPAID_TotalSize), bytes_in(&total, sizeof total)}};
  for (const DPCOMPOUNDADDRESSELEMENT& element : elements) {
    chunks.push_back({std::bit_cast<decltype(DpAddressChunk::type)>(element.guidDataType),
                      bytes_in(element.lpData, element.dwDataSize)});
    total += static_cast<DWORD>(kChunkHead + chunks.back().data.size());
  }
  return encode_dp_address(chunks);
}

Bytes provider_address(GUID provider) {
  return compound_address(
      std::array<DPCOMPOUNDADDRESSELEMENT, 2>{{{DPAID_ServiceProvider, sizeof provider, &provider}, {}}});
}

Bytes player_address(GUID provider, std::string inet) {
  std::wstring wide = os::widen(inet);
  const std::array<DPCOMPOUNDADDRESSELEMENT, 3> elements{
      {{DPAID_ServiceProvider, sizeof provider, &provider},
       {DPAID_INet, static_cast<DWORD>(inet.size() + 1), inet.data()},
       {DPAID_INetW, static_cast<DWORD>(2 * wide.size() + 2), wide.data()}}};
  return compound_address(std::span(elements).first(inet.empty() ? 1 : 3));
}

HRESULT read_provider(const void* address, GUID& provider) {
  if (!can_read(address, kChunkHead + sizeof(DWORD))) return DPERR_INVALIDPARAMS;
  const ByteView head = bytes_in(address, kChunkHead + sizeof(DWORD));
  const GUID first = winsock::load<GUID>(head).value();
  const DWORD size = first == DPAID_TotalSize ? winsock::load<DWORD>(head.subspan(kChunkHead)).value()
                                              : kChunkHead + sizeof(GUID);
  if (!is_data(address, size)) return DPERR_INVALIDPARAMS;
  for (const DpAddressChunk& chunk :
       parse_dp_address(bytes_in(address, size)).value_or(std::vector<DpAddressChunk>())) {
    if (std::bit_cast<GUID>(chunk.type) != DPAID_ServiceProvider) continue;
    provider = winsock::load<GUID>(chunk.data).value_or(GUID());
    return DP_OK;
  }
  return DPERR_UNAVAILABLE;
}

}  // namespace relan::windows::dll
