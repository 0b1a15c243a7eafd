// The test puts the imports of createServer and guardServer above this.
const server = createServer((request, response) => response.end("served"));
guardServer(server).listen(Number(process.env.PORT), "127.0.0.1");
server.on("upgrade", (request, socket) => {
  socket.end("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n");
});
