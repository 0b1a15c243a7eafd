package rewrite_test

import (
	"testing"

	"github.com/rampart/rampart/internal/fix/rewrite"
)

const (
	goGuard  = "internal/hostguard/hostguard.go"
	goImport = "«\n\t\"example.com/m/internal/hostguard\"\n»"
	netHTTP  = "\t\"net/http\"\n"
	gin      = "\t\"github.com/gin-gonic/gin\"\n"
	mcpGo    = "\t\"github.com/mark3labs/mcp-go/server\"\n"
)

func goMain(imports, body string) string {
	return "package main\n\nimport (\n" + imports + ")\n\nfunc main() {\n" + body + "}\n"
}

func goExample(name, text string) example {
	goMod := "module example.com/m\n\nrequire github.com/gin-gonic/gin v1.10.0\n"
	return example{
		name: name, path: "cmd/main.go", text: text, guard: goGuard, others: map[string]string{"go.mod": goMod},
	}
}

func (e example) unguarded() example {
	e.guard = ""
	return e
}

func (e example) atAppLevel() example {
	e.level = rewrite.App
	return e
}

const sseOption = `«
// withSSEHostGuard makes Start serve behind the Host and Origin guard.
func withSSEHostGuard() server.SSEOption {
	return func(s *server.SSEServer) {
		server.WithHTTPServer(&http.Server{Handler: hostguard.Wrap(s)})(s)
	}
}
»`

var goExamples = []example{
	goExample("the default mux", goMain(netHTTP+goImport,
		"\thttp.ListenAndServe(addr, ‹nil›«hostguard.Wrap(http.DefaultServeMux)»)\n")),
	goExample("TLS, and a renamed import", goMain("\tweb \"net/http\"\n"+goImport,
		"\tweb.ListenAndServeTLS(addr, cert, key, «hostguard.Wrap(»logged(router)«)»)\n")),
	goExample("beside the module's own imports", goMain(
		netHTTP+"\n«\t\"example.com/m/internal/hostguard\"\n»\t\"example.com/m/tools\"\n",
		"\ts := &http.Server{\n\t\tAddr:    addr,\n\t\tHandler: «hostguard.Wrap(»mux«)»,\n\t}\n")),
	goExample("a server with no handler", goMain(netHTTP+goImport,
		"\ts := &http.Server{\n«\t\tHandler: hostguard.Wrap(http.DefaultServeMux),\n»\t\tAddr: «   »addr,\n\t}\n")),
	goExample("a handler that is set later", goMain(netHTTP+goImport,
		"\ts := &http.Server{Addr: addr}\n\ts.Handler = «hostguard.Wrap(»mux«)»\n")),
	goExample("not formatted", "package main\n«\nimport \"example.com/m/internal/hostguard\"\n»import \"net/http\"\n"+
		"func main(){\n  http.Serve( l,«hostguard.Wrap(»mux«)» )\n}"),
	goExample("gin", goMain("«"+netHTTP+"\n»"+gin+goImport,
		"\te := gin.New()\n\t‹e.Run(addr)›«http.ListenAndServe(addr, hostguard.Wrap(e.Handler()))»\n")),
	goExample("gin's own port", goMain("«\t\"cmp\"\n"+netHTTP+"\t\"os\"\n\n»"+gin+goImport,
		"\tr := gin.Default()\n\t‹r.Run()›"+
			`«http.ListenAndServe(":"+cmp.Or(os.Getenv("PORT"), "8080"), hostguard.Wrap(r.Handler()))»`+"\n")),
	goExample("echo", goMain("\t\"github.com/labstack/echo/v4\"\n"+goImport,
		"\te := echo.New()\n\tgo func() {\n«\t\te.Pre(echo.WrapMiddleware(hostguard.Wrap))\n»"+
			"\t\tif err := e.Start(addr); err != nil {\n\t\t\tpanic(err)\n\t\t}\n\t}()\n")),
	goExample("echo in a select", goMain("\t\"github.com/labstack/echo/v4\"\n"+goImport,
		"\te := echo.New()\n\tselect {\n\tcase <-ready:\n«\t\te.Pre(echo.WrapMiddleware(hostguard.Wrap))\n»"+
			"\t\te.Start(addr)\n\t}\n")),
	goExample("mcp-go with spread options", goMain("«"+netHTTP+"\n»"+mcpGo+goImport,
		"\ts := server.NewSSEServer(m, «append(»options«, withSSEHostGuard())»...)\n\ts.Start(addr)\n")+sseOption),
	goExample("mcp-go that another file starts", goMain("«"+netHTTP+"\n»"+mcpGo+goImport,
		"\trun(server.NewSSEServer(\n\t\tm,\n«\t\twithSSEHostGuard(),\n»\t))\n")+sseOption).atAppLevel(),
	goExample("mcp-go as a handler", goMain(netHTTP+"\n"+mcpGo+goImport,
		"\thttp.ListenAndServe(addr, «hostguard.Wrap(»server.NewStreamableHTTPServer(m)«)»)\n")),
	goExample("other things that run", goMain(gin,
		"\tcmd.Run()\n\tserver.Run(ctx, transport)\n\t// http.ListenAndServe(addr, nil)\n")).unguarded(),
	goExample("a syntax error", "package main\nfunc main() { http.ListenAndServe(").unguarded(),
}

func TestGo(t *testing.T) { checkAll(t, goExamples) }
