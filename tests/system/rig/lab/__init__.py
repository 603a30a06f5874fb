"""The lab: a small internet of network namespaces, with public hosts and homes behind NAT routers.

    lab = Lab(machine)
    server, home = lab.public(), lab.home("cone", delay_ms=20)
    home.router.uplink.lose(0.01)
    home.relan("join", ...)

network.py builds the lab from the nodes of nodes.py and routers.py, and uplink.py delays and drops a home's
packets. dht.py adds a BitTorrent DHT. capture.py, meter.py and flow.py observe traffic. rooms.py runs relan,
and reach.py runs relan without a relay. The system tests, bench/paths.py and bench/reach.py use the lab, and
test_paths_lab.py and test_paths_lab_dht.py test the lab itself.

The lab has no route out, so its public addresses are its own. They are not from the ranges for documentation,
which programs such as miniupnpd refuse. The lab needs access to /dev/net/tun.
"""
