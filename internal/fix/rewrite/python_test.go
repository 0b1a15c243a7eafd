package rewrite_test

import (
	"testing"

	"github.com/rampart/rampart/internal/fix/rewrite"
)

func script(name, text string) example {
	return example{name: name, path: "server.py", text: text, guard: "host_guard.py"}
}

func inPackage(name, command, imports string) example {
	return example{
		name: name, path: "src/notes/api/server.py", guard: "src/notes/api/host_guard.py", command: command,
		text:   "import uvicorn\n" + imports + "\nuvicorn.run(«HostGuard(»app«)»)\n",
		others: map[string]string{"src/notes/__init__.py": "", "src/notes/api/__init__.py": ""},
	}
}

var pythonExamples = []example{
	script("uvicorn", `"""import this"""
from starlette.applications import (
    Starlette,  # the app
)
«
from host_guard import HostGuard
»
def main():
    import uvicorn
    uvicorn.Server(uvicorn.Config(port=1, app=«HostGuard(»build(a, b)«)»)).run()
`),
	script("uvicorn under other names", `import uvicorn as web
from uvicorn import Server, run
«
from host_guard import HostGuard
»run(«HostGuard(»a«)»)
web.run(«HostGuard(»b«)»)
Server(config).run(sockets)
`),
	script("an app that is only an argument", "Mount(\n    '/',\n    app=mcp.http_app(),\n)\n").atAppLevel().unguarded(),
	script("a subclass that builds the app", `import fastmcp
«
from host_guard import HostGuard
»class Own(fastmcp.FastMCP):
    def http_app(self):
        app = super().http_app()
«        app.add_middleware(HostGuard)
»        return app
`).atAppLevel(),
	script("an app by name, and a factory",
		"uvicorn.run(\"main:app\")\nuvicorn.run(f\"{m}:app\")\nuvicorn.run(build, factory=True)\n").unguarded(),
	script("the SDKs' runners", `import asyncio
«
from host_guard import guard_server
»mcp.run()
mcp.run(transport="stdio")
subprocess.run(transport_command)
«guard_server(»mcp«)».run("sse")
«guard_server(»self.mcp«)».run(host=host, transport=args.transport)
asyncio.run(«guard_server(»build()«)».run_streamable_http_async())
`),
	script("after the last middleware", `from fastapi import FastAPI
«
from host_guard import HostGuard
»def build():
	inner = mcp.http_app()
	app: FastAPI = FastAPI(
		title="x",
	)
	app.mount("/mcp", inner)
	if cors:
		app.add_middleware(
			CORSMiddleware,
		)
	else:
		log("none")
«	app.add_middleware(HostGuard)
»	app.include_router(router)
	return app
`).atAppLevel(),
	script("a server that the fastmcp command runs",
		"from fastmcp import FastMCP\n«\nfrom host_guard import guard_server\n»mcp = FastMCP(\"x\")«\nguard_server(mcp)»").atAppLevel(),
	inPackage("relative imports", "", "from ..config import port\n«from .host_guard import HostGuard\n»"),
	inPackage("absolute imports", "", "from src.notes import config\n«from src.notes.api.host_guard import HostGuard\n»"),
	inPackage("a package", "notes-server", "«\nfrom notes.api.host_guard import HostGuard\n»"),
	inPackage("a script in a package", "python src/notes/api/server.py",
		"«\nif __package__:\n    from .host_guard import HostGuard\nelse:\n    from host_guard import HostGuard\n»"),
	{
		name: "a folder that is imported by name", path: "app/main.py", guard: "app/host_guard.py",
		level: rewrite.App, command: "uvicorn app.main:app",
		text: "import fastapi\n«\nfrom .host_guard import HostGuard\n»app = fastapi.FastAPI()\n«app.add_middleware(HostGuard)\n»",
	},
}

func TestPython(t *testing.T) { checkAll(t, pythonExamples) }
