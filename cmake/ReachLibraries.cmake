# Defines the targets relan_ngtcp2 (QUIC, for the tunnel to a host) and relan_miniupnpc (UPnP).

foreach(library ngtcp2 miniupnpc)
  find_library(RELAN_${library}_LIBRARY NAMES lib${library}.a ${library} REQUIRED)
  add_library(relan_${library} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(relan_${library} PROPERTIES IMPORTED_LOCATION ${RELAN_${library}_LIBRARY})
endforeach()
