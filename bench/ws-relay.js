// A straightforward room relay on Node's `ws`, which bench/relay.py uses as a second yardstick. It listens on
// loopback and prints its port.
import { Buffer } from "node:buffer";
import process from "node:process";
import { WebSocketServer } from "ws";

/** @type {Map<string | undefined, import("ws").WebSocket[]>} */
const rooms = new Map();
const server = new WebSocketServer({ host: "127.0.0.1", port: 0 }, () => {
  process.stdout.write(`${/** @type {import("node:net").AddressInfo} */ (server.address()).port}\n`);
});

server.on("connection", (socket, request) => {
  const room = rooms.get(request.url) ?? [];
  rooms.set(request.url, room);
  const index = room.push(socket) - 1;
  socket.send(Buffer.from([1, index, room.length]));
  socket.on("error", () => {});
  socket.on("message", (/** @type {Buffer} */ message) => {
    const out = Buffer.concat([Buffer.from([0x10, index]), message.subarray(1)]);
    for (const other of room) if (other !== socket) other.send(out);
  });
});
