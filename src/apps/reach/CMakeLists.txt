# How a guest reaches a host that has no server: the DHT, the router's port mapping, and the tunnel.
relan_module(dht dht NO_IO USES crypto)
relan_module(quic quic NO_IO USES room LINKS relan_ngtcp2)
relan_module(portmap portmap USES os LINKS relan_miniupnpc)
relan_module(tunnel tunnel NO_IO USES dht quic)
relan_module(reach service USES native_link portmap tunnel)
