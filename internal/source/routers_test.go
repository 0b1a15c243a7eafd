package source_test

// routers holds a project for each router, written as its documentation shows.
func routers() map[string]tree {
	return map[string]tree{
		"net/http": {
			"go.mod":          "module example.com/m",
			"config/paths.go": "package config\nconst (\n\tAPI = \"/api\"\n\tStatus string = API + \"/status\"\n)",
			"main.go": `package main
import (
	"net/http"
	"example.com/m/config"
)
func main() {
	http.HandleFunc("GET /{$}", index) // => GET /
	mux := http.NewServeMux()
	mux.Handle("POST example.com/items/{id}", items) // => POST /items/{id}
	mux.HandleFunc("/files/{name...}", files) // => ANY /files/{name}
	mux.HandleFunc(config.Status, status) // => ANY /api/status
	mux.HandleFunc(fmt.Sprintf("DELETE %s/jobs", config.API), jobs) // => DELETE /api/jobs
	metrics := flag.String("metrics", "/metrics", "where")
	mux.Handle(*metrics, handler) // => ANY /metrics
	mux.Handle(unknown, handler)
	admin := http.NewServeMux()
	admin.HandleFunc("GET /users", users) // => GET /admin/users
	mux.Handle("/admin/", http.StripPrefix("/admin", auth(admin))) // => ANY /admin/ and below
	// mux.Handle("/old", old)
	client.Get("/upstream", &reply)
}
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/ready" { // => ANY /ready
	}
}`,
		},
		"chi": {
			"go.mod": "module example.com/m",
			"main.go": `package main
import "example.com/m/admin"
func main() {
	r := chi.NewRouter()
	r.Route("/articles", func(r chi.Router) {
		r.With(paginate).Get("/", list) // => GET /articles/
		r.Route("/{id:[0-9]+}", func(r chi.Router) {
			r.Group(func(r chi.Router) {
				r.Method(http.MethodPut, "/text", update) // => PUT /articles/{id}/text
			})
		})
	})
	r.Post("/after", after) // => POST /after
	r.Mount("/admin", admin.New(store).Routes())
	r.Mount("/mcp", mcpHandler) // => ANY /mcp and below
	r.Route("/v2", version2)
}
func version2(sub chi.Router) { sub.Get("/a", a) } // => GET /v2/a`,
			"admin/admin.go": "package admin\nfunc New(s Store) *Admin { return &Admin{} }",
			"admin/routes.go": `package admin
func (a *Admin) Routes() http.Handler {
	r := chi.NewRouter()
	r.Delete("/users/*", a.remove) // => DELETE /admin/users/{path}
	return r
}`,
		},
		"gin": {
			"go.mod": "module example.com/m",
			"main.go": `package main
func (s *Server) setUp() {
	engine := gin.Default()
	api := engine.Group("/api", auth)
	{
		v1 := api.Group("v1")
		v1.GET("users/:id", user) // => GET /api/v1/users/{id}
		v1.Handle("PATCH", "/files/*name", patch) // => PATCH /api/v1/files/{name}
		addTools(s.store, v1.Group("/tools"))
		addTools(s.store, api)
	}
	s.private = engine.Group("/private")
	engine.Any("/mcp", gin.WrapH(handler)) // => ANY /mcp
}
func (s *Server) more() { s.private.POST("", create) } // => POST /private`,
			"tools.go": `package main
import "github.com/gin-gonic/gin"
func addTools(store Store, tools *gin.RouterGroup) {
	tools.GET("/list", list) // => GET /api/list; GET /api/v1/tools/list
}`,
		},
		"echo": {"main.go": `package main
func main() {
	e := echo.New()
	admin := e.Group("/admin", middleware.BasicAuth(check))
	admin.PUT("/:name", put, limit) // => PUT /admin/{name}
	e.Match([]string{"GET", "POST"}, "/both", both) // => GET,POST /both
	e.Add(http.MethodHead, "/head", head) // => HEAD /head
}`},
		"Express": {
			"src/paths.ts": "export const API: string = process.env.API ?? '/api';\nexport const paths = { health: '/health' } as const;",
			"src/app.ts": `import express from "express";
import { API, paths } from "./paths.js";
import users from "./users/index.js";
import { createAdmin, addTools as tools } from "@/barrel";
const app = express();
app.get(paths.health, (req, res) => res.end()); // => GET /health
app.all(["/a", "/b/:id(\\d+)"], handle); // => ANY /a; ANY /b/{id}
app.post(` + "`${API}/echo`" + `, limit, echo); // => POST /api/echo
app.route("/book")
  .get(read) // => GET /book
  .put(auth, write); // => PUT /book
app.use("/book", auth);
app.use(API + "/users", auth, users);
app.use("/admin", createAdmin({ store }));
app.use("/static", express.static("public")); // => ANY /static and below
const inner = express.Router();
tools(inner);
app.use("/inner", inner);
new WebSocketServer({ server, path: "/live" }); // => ANY /live WebSocket
app.get("trust proxy");
await axios.post("/upstream", body);
cache.get("/key", fallback);`,
			"src/users/index.ts": `import { Router } from "express";
const users = Router();
users.get("/", list); // => GET /api/users
users.delete("/:id?", remove); // => DELETE /api/users/{id}
export default users;`,
			"src/barrel.ts": "export * from './admin';\nexport { addTools } from './tools';",
			"src/admin.ts": `import express from "express";
export function createAdmin({ store }: Options): express.Router {
  const router = express.Router();
  const keys = express.Router();
  keys.get("/*rest", list); // => GET /admin/keys/{rest}
  router.use("/keys", keys);
  return router;
}`,
			"src/tools.ts": "export const addTools = (target: Router): void => {\n  target.get('/tools', list); // => GET /inner/tools\n};",
		},
		"Express, with require": {
			"app.js": `const express = require("express");
const birds = require("./birds");
const { fish } = require("./fish");
const app = express();
app.use("/birds", birds);
app.use("/fish", fish);
app.use("/cats", require("./cats"));`,
			"birds.js": "const router = require('express').Router();\nrouter.get('/about', about); // => GET /birds/about\nmodule.exports = router;",
			"fish.js":  "const fish = express.Router();\nfish.get('/about', about); // => GET /fish/about\nmodule.exports = { fish };",
			"cats.js":  "module.exports = express.Router().get('/about', about); // => GET /cats/about",
		},
		"Hono": {
			"index.ts": `import { Hono } from "hono";
import { books } from "./books";
const app = new Hono<{ Bindings: Env }>().basePath("/api");
app.use("/books/*", auth);
app.route("/books", books);
app.on(["PUT", "DELETE"], "/post/:date{[0-9]+}", (c) => c.text("")); // => DELETE,PUT /api/post/{date}
app.get("/ws", upgradeWebSocket(() => ({}))); // => GET /api/ws WebSocket`,
			"books.ts": `import { Hono } from "hono";
export const books = new Hono()
  .get("/", (c) => c.json([])) // => GET /api/books
  .post("/:id", (c) => c.json({})); // => POST /api/books/{id}`,
		},
		"Fastify": {
			"server.mjs": `import Fastify from "fastify";
import users from "./users.mjs";
const server = Fastify();
server.route({ method: ["GET", "HEAD"], url: "/status", handler }); // => GET,HEAD /status
server.register(users, { prefix: "/v1" });
server.register(async (scope) => {
  scope.get("/live", { websocket: true }, (socket) => {}); // => GET /v2/live WebSocket
}, { prefix: "/v2" });`,
			"users.mjs": "export default async function (fastify, options) {\n  fastify.post('/users', { schema }, create); // => POST /v1/users\n}",
		},
		"plain Node": {"server.mjs": `createServer((req, res) => {
  if (req.url === "/health") return res.end(); // => ANY /health
  if (url.pathname !== MCP) return res.end(); // => ANY /mcp
});
const MCP = "/mcp";`},
		"Next.js": {
			"web/package.json":                     `{"dependencies":{"next":"15"}}`,
			"web/app/route.ts":                     "export function GET() {} // => GET /",
			"web/src/app/(shop)/api/[id]/route.ts": "import a from 'a';\nexport async function POST() {} // => POST,PUT /api/{id}\nexport const PUT = POST;",
			"web/app/api/[transport]/route.js":     "export { handler as GET, handler as POST }; // => GET,POST /api/mcp; GET,POST /api/sse",
			"web/pages/api/files/[...path].ts":     "export default function handler() {} // => ANY /api/files/{path}",
			"web/pages/api/index.js":               "export default handler; // => ANY /api",
			"web/app/page.tsx":                     "export default function Page() {}",
			"other/app/route.ts":                   "export function GET() {}",
		},
		"Starlette": {"app.py": `from starlette.routing import Mount, Route, WebSocketRoute
user_routes = [
    Route("/{name:str}", user, methods=["GET", "POST"]),  # => GET,POST /api/users/{name}
]
routes = [
    Route(path="/", endpoint=home),  # => ANY /
    WebSocketRoute("/ws", socket),  # => ANY /ws WebSocket
    Mount("/api", routes=[
        Route("/status", status),  # => ANY /api/status
        Mount("/users", routes=user_routes),
    ]),
    Mount("/messages/", app=sse.handle_post_message),  # => ANY /messages/ and below
]
app = Starlette(routes=routes)
app.add_route("/late", late, methods=["PUT"])  # => PUT /late`},
		"FastAPI": {
			"src/app/__init__.py": "",
			"src/app/config.py":   "class Settings(BaseSettings):\n    API: str = \"/api/v1\"\n\nsettings = Settings()",
			"src/app/main.py": `from fastapi import FastAPI
from app.config import settings
from .routers import items, users as people

def create_app():
    app = FastAPI()
    app.include_router(items.router, prefix=settings.API)
    app.include_router(people.router)

    @app.websocket(f"{settings.API}/live/{{room}}")  # => ANY /api/v1/live/{room} WebSocket
    async def live(socket):
        await client.get("/upstream", params=params)

    admin = FastAPI()
    admin.add_api_route(os.getenv("KEYS", "/keys"), keys)  # => GET /admin/keys
    app.mount("/admin", admin)
    return app`,
			"src/app/routers/items.py": `from fastapi import APIRouter
router = APIRouter(prefix="/items", tags=["items"])

@router.get("")  # => GET /api/v1/items
def items(): ...

@router.api_route(  # => PATCH,PUT /api/v1/items/{id}
    "/{id}", methods=["PUT", "PATCH"],
)
def change(id): ...`,
			"src/app/routers/users.py": "router = APIRouter()\n@router.post('/users')  # => POST /users\ndef add(): ...",
		},
		"Flask": {
			"app.py": `from flask import Flask
from blog import blog, shop
app = Flask(__name__)
app.register_blueprint(blog)
app.register_blueprint(shop, url_prefix="/store")

@app.route("/files/<path:name>")  # => GET /files/{name}
def files(name): ...`,
			"blog.py": `from flask import Blueprint
blog = Blueprint("blog", __name__, url_prefix="/blog")
shop = Blueprint("shop", __name__, url_prefix="/shop")
shop.add_url_rule("/cart", view_func=cart)  # => GET /store/cart

@blog.route("/<int:id>", methods=("GET", "POST"))  # => GET,POST /blog/{id}
def post(id): ...`,
		},
		"fastmcp": {"server.py": `from fastmcp import FastMCP
mcp = FastMCP("a")
other = FastMCP("b", streamable_http_path="/rpc")

@mcp.custom_route("/health", ["GET"])  # => GET /tools/health
async def health(request): ...

mcp_app = mcp.http_app(path="/v1")  # => ANY /tools/v1
app = Starlette(routes=[
    Mount("/tools", app=mcp_app),
    Mount("/other", other.streamable_http_app()),  # => ANY /other/rpc
])`},
	}
}
