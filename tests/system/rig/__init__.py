"""What the system tests stand on: a machine of their own, relan processes, and mock peers and servers."""
