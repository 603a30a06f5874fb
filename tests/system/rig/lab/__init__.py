"""The lab: a small internet of network namespaces, with public hosts and homes behind NAT routers.

    lab = Lab(machine)
    server, home = lab.public(), lab.home("cone", delay_ms=20)
    home.router.uplink.lose(0.01)
    home.relan("join", ...)

network.py builds the lab from the nodes of nodes.py and routers.py, and uplink.py delays and drops a home's
packets. capture.py and flow.py observe traffic, and rooms.py runs relan. The system tests and bench/paths.py
use the lab, and test_paths_lab.py tests the lab itself.

The lab has no route out, so its public addresses are its own. They are not from the ranges for documentation,
which programs such as miniupnpd refuse. The lab needs access to /dev/net/tun.
"""
