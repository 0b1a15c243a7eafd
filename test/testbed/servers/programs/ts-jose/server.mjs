import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createRemoteJWKSet, jwtVerify } from "jose";
import { z } from "zod";

const port = Number(process.env.PORT);
const issuer = process.env.OIDC_ISSUER;
const keys = createRemoteJWKSet(new URL(process.env.OIDC_JWKS_URI));
const verifier = {
  // What jose throws is not one of the SDK's errors, so a wrong token gets 500.
  async verifyAccessToken(token) {
    const { payload } = await jwtVerify(token, keys, { issuer, audience: process.env.OIDC_AUDIENCE });
    return { token, clientId: payload.client_id, scopes: payload.scope.split(" "), expiresAt: payload.exp };
  },
};
const requireToken = requireBearerAuth({ verifier, requiredScopes: ["mcp:tools"] });

const app = createMcpExpressApp();
app.get("/.well-known/oauth-protected-resource/mcp", (_req, res) =>
  res.json({ resource: `http://localhost:${port}/mcp`, authorization_servers: [issuer] }));
app.post("/mcp", requireToken, async (req, res) => {
  const server = new McpServer({ name: "echo", version: "1.0.0" });
  server.registerTool("echo", { description: "Echo text", inputSchema: { text: z.string() } },
    async ({ text }) => ({ content: [{ type: "text", text }] }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  res.on("close", () => server.close());
  await server.connect(transport);
  await transport.handleRequest(req, res, req.body);
});
app.all("/mcp", requireToken, (_req, res) => res.set("Allow", "POST").sendStatus(405));
app.listen(port, "127.0.0.1");
