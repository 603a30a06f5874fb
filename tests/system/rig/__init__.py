"""Support code for the system tests: an isolated machine per test, processes, and mock peers and servers."""
