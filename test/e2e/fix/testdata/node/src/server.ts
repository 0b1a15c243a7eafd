import express from "express";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const app = express();
app.all("/mcp", async (request, response) => {
  const mcp = new McpServer({ name: "sample", version: "1.0.0" });
  mcp.registerTool("nothing", {}, async () => ({ content: [] }));
  const transport = new StreamableHTTPServerTransport({});
  await mcp.connect(transport);
  await transport.handleRequest(request, response);
});
app.listen(Number(process.env.PORT), "127.0.0.1");
