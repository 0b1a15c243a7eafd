// Keeps web pages away from this server, by checking Host against DNS rebinding
// and Origin against requests from other sites.
//
// It admits localhost and any IP address as Host, since rebinding needs a name,
// and loopback origins. List others, with commas between them:
//
//   MCP_ALLOWED_HOSTS=mcp,mcp.example.com
//   MCP_ALLOWED_ORIGINS=https://app.example.com

import type { IncomingMessage, ServerResponse } from "node:http";
import type { Server, Socket } from "node:net";

type Header = string | null | undefined;

const safeHost = /^(localhost|\d+(\.\d+){3}|\[[\da-f:.]+\])$/;
const safeOrigin = /^https?:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/;

/** Says why a request with these headers gets 403, if it does. */
export function refusal(hostHeader: Header, originHeader: Header) {
  const host = hostHeader?.toLowerCase() ?? "";
  const origin = originHeader?.toLowerCase() ?? "";
  const name = host.replace(/:\d+$/, "");
  const hosts = list(process.env["MCP_ALLOWED_HOSTS"]);
  const origins = list(process.env["MCP_ALLOWED_ORIGINS"]);
  const hostListed = hosts.includes(host) || hosts.includes(name);
  if (host && !safeHost.test(name) && !hostListed) {
    return "This Host is not allowed. To allow it, add it to MCP_ALLOWED_HOSTS.";
  }
  if (origin && !safeOrigin.test(origin) && !origins.includes(origin)) {
    return "This Origin is not allowed. To allow it, add it to MCP_ALLOWED_ORIGINS.";
  }
  return undefined;
}

/** Checks each request and WebSocket upgrade before any listener sees it. */
export function guardServer<S extends Server>(server: S): S {
  const target: Server = server;
  const emit = target.emit;
  target.emit = function (event: string | symbol, ...args: unknown[]) {
    return refused(event, args) || Reflect.apply(emit, this, [event, ...args]);
  };
  return server;
}

function refused(event: string | symbol, [request, reply]: unknown[]) {
  if (event !== "request" && event !== "checkContinue" && event !== "upgrade") {
    return false;
  }
  const { headers } = request as IncomingMessage;
  const host = headers[":authority"]?.toString() ?? headers.host;
  const reason = refusal(host, headers.origin);
  if (!reason) {
    return false;
  }
  if (event === "upgrade") {
    const socket = reply as Socket;
    const head = "HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n";
    socket.on("error", () => socket.destroy());
    socket.end(`${head}${reason}\n`, () => socket.destroy());
  } else {
    const response = reply as ServerResponse;
    response.writeHead(403, { "Content-Type": "text/plain" });
    response.end(`${reason}\n`);
  }
  return true;
}

function list(text: Header) {
  const entries = (text ?? "").toLowerCase().split(",");
  const trimmed = entries.map((entry) => entry.trim().replace(/\/$/, ""));
  return trimmed.filter(Boolean);
}
