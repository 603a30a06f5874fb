"""For Windows' Python: finds a server by broadcast, and talks to it with blocking TCP and with asyncio."""

import asyncio
import socket
import sys


def discover():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as s:
        s.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        s.settimeout(30)
        s.sendto(b"who hosts?", ("255.255.255.255", 4000))
        answer, (address, _) = s.recvfrom(100)
    print(answer.decode(), "at", address, socket.gethostbyaddr(address)[0])
    return address


def talk(address):
    with socket.create_connection((address, 4001)) as s:
        s.sendall(bytes(range(256)) * 4096)
        s.shutdown(socket.SHUT_WR)
        print("blocking:", s.makefile().read())


class Echo(asyncio.DatagramProtocol):
    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, data, address):
        self.transport.sendto(data.upper(), address)


async def serve_and_call(address):
    loop = asyncio.get_running_loop()
    served = asyncio.Event()

    async def handle(reader, writer):
        writer.write((await reader.read())[::-1])
        await writer.drain()
        writer.close()
        await writer.wait_closed()
        served.set()

    await loop.create_datagram_endpoint(Echo, ("0.0.0.0", 4002))
    async with await asyncio.start_server(handle, "0.0.0.0", 4003):
        try:
            await asyncio.open_connection(address, 9)
        except OSError as error:
            print("refused:", error.winerror)
        reader, writer = await asyncio.open_connection("alice", 4001)
        writer.write(type(loop).__name__.encode() + b"\n")
        print("asyncio:", (await reader.readline()).decode())
        await served.wait()
        writer.close()


print(sys.platform, socket.gethostname(), socket.gethostbyname(socket.gethostname()))
server = discover()
talk(server)
asyncio.run(serve_and_call(server))
