import { FastMCP } from "fastmcp";
import { z } from "zod";

const server = new FastMCP({ name: "echo", version: "1.0.0" });
server.addTool({
  name: "echo",
  description: "Echo text",
  parameters: z.object({ text: z.string() }),
  execute: async ({ text }) => text,
});

await server.start({
  transportType: "httpStream",
  httpStream: { host: "127.0.0.1", port: Number(process.env.PORT) },
});
