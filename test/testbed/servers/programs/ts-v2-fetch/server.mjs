import { serve } from "@hono/node-server";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";

const handler = createMcpHandler(() => {
  const server = new McpServer({ name: "echo", version: "1.0.0" });
  server.registerTool("echo", { description: "Echo nothing" }, async () => ({ content: [] }));
  return server;
});

// A web-standard handler, as on Bun, Deno or Hono.
const fetch = (request) => handler.fetch(request);
serve({ fetch, hostname: "127.0.0.1", port: Number(process.env.PORT) });
