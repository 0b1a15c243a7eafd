//go:build linux

package secrets

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/test/githubtest"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

// Each secret is planted-NAME-x9. None looks random, so each must be found by where it stands.
var planted = regexp.MustCompile(`planted-([a-z]+)-x9`)

const (
	environment = `SECRET_KEY_BASE=planted-base-x9
API_KEYS=planted-first-x9,planted-other-x9
export DB_PWD="planted-pwd-x9" # as in .env
MCP_AUTH=planted-auth-x9
OPENAI_API_KEY_2=planted-numbered-x9
UPSTREAM={"url":"https://example.com","credentials":{"apiKey":"planted-json-x9"}}
REPOSITORY=https://planted-user-x9@example.com/a.git
DATABASE_URL=postgres://app:planted-database-x9@db/app
TRANSPORT=streamable-http`
	arguments = `'--header=Authorization: Bearer planted-header-x9' --auth=planted-flag-x9 --api-key planted-word-x9`
	keyedPath = "/s/planted-path-x9/mcp"
)

var outputFiles = inputs{"sarif-file": "out/sarif", "report-file": "out/report", "capture-file": "out/capture", "markdown-file": "out/markdown"}

type inputs map[string]string

// A setup is one way to give rampart the server.
type setup struct {
	inputs inputs
	// files go in the workspace, and inherited in rampart's own environment.
	files     map[string]string
	inherited []string
	// elsewhere is what the server was given without rampart.
	elsewhere string
}

// withAccess adds the credentials that rampart sends.
func withAccess(in inputs) inputs {
	maps.Copy(in, inputs{"token": "planted-token-x9", "second-token": "planted-second-x9", "headers": "Cookie: id=planted-cookie-x9", "stress": "true"})
	return in
}

func echoServer(t *testing.T) string { return dockerbed.Program(t, "./test/e2e/secrets/testdata/echo") }

var modes = []string{"serve", "refuse", "exit"}

func TestALocalProcess(t *testing.T) {
	for _, mode := range modes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := setup{
				inputs: withAccess(inputs{
					"run": "NPM_TOKEN=planted-inline-x9 " + echoServer(t) + " " + arguments,
					"env": environment + "\nECHO_MODE=" + mode, "path": keyedPath,
				}),
				files:     map[string]string{".env": "STRIPE_KEY='planted-dotenv-x9'\n"},
				inherited: []string{"OPENAI_API_KEY=planted-inherited-x9"},
			}
			s.check(t, mode, s.command(t))
		})
	}
}

func TestATokenCommand(t *testing.T) {
	t.Parallel()
	// The server knows the command's password, as one that signs its users in does.
	s := setup{inputs: inputs{
		"run": echoServer(t), "env": "KNOWN=planted-login-x9",
		"token-command": "true -u me:planted-login-x9; printf planted-%s-x9 token",
	}}
	s.check(t, "serve", s.command(t))
}

func TestABuiltContainer(t *testing.T) {
	for _, mode := range modes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			config := "args: >-\n  " + arguments + "\npath: " + keyedPath + "\nenv: |\n  " +
				strings.ReplaceAll(environment+"\nECHO_MODE="+mode, "\n", "\n  ")
			s := setup{
				inputs: withAccess(inputs{"build-args": "NPM_AUTH=planted-build-x9", "files": "config:/config"}),
				files: map[string]string{
					".rampart.yml": config, "config/app.yml": "smtp:\n  password: planted-file-x9\n", "config/db_password": "planted-alone-x9\n",
					"Dockerfile": "FROM " + dockerbed.Image(t, dockerbed.Shell) + "\nCOPY echo /echo\nARG NPM_AUTH\n" +
						"RUN echo $NPM_AUTH " + dockerbed.Name() + "\nENV IMAGE_TOKEN=$NPM_AUTH\nENTRYPOINT [\"/echo\"]\n",
				},
			}
			s.check(t, mode, s.action(t))
		})
	}
}

func TestABuildThatFails(t *testing.T) {
	t.Parallel()
	s := setup{
		inputs: inputs{"build-args": "NPM_AUTH=planted-build-x9"},
		files:  map[string]string{"Dockerfile": "FROM " + dockerbed.Image(t, dockerbed.Shell) + "\nARG NPM_AUTH\nRUN echo $NPM_AUTH saw:build; false\n"},
	}
	s.check(t, "build", s.action(t))
}

func TestARunningContainer(t *testing.T) {
	t.Parallel()
	const given = "DB_PWD=planted-pwd-x9 --auth=planted-flag-x9"
	variable, argument, _ := strings.Cut(given, " ")
	name := dockerbed.Start(t, "-v", echoServer(t)+":/echo:ro", "-e", variable, dockerbed.Image(t, dockerbed.Shell), "/echo", argument)
	dockerbed.AwaitLog(t, name, "listening")
	s := setup{inputs: withAccess(inputs{"container": name, "path": keyedPath}), elsewhere: given}
	s.check(t, "serve", s.action(t))
}

func TestAURL(t *testing.T) {
	for _, mode := range []string{"serve", "refuse"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			url := "http://" + startEcho(t, mode) + keyedPath + "?key=planted-query-x9"
			in := withAccess(inputs{"url": url})
			if mode == "refuse" {
				in = inputs{"url": strings.Replace(url, "//", "//me:planted-password-x9@", 1)}
			}
			s := setup{inputs: in, inherited: []string{"DOCKER_HOST=unix://" + filepath.Join(t.TempDir(), "absent")}}
			s.check(t, mode, s.action(t))
			s.check(t, mode, s.command(t))
		})
	}
}

func startEcho(t *testing.T, mode string) (address string) {
	t.Helper()
	server := exec.CommandContext(t.Context(), echoServer(t))
	server.Env = []string{"ECHO_MODE=" + mode}
	stdout, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	return strings.TrimSpace(strings.TrimPrefix(line, "listening on "))
}

// outputs maps the name of each output to all that it holds.
type outputs map[string]string

// run starts rampart in a new workspace, and collects its terminal and every file in out.
func (s setup) run(t *testing.T, args, env []string) outputs {
	t.Helper()
	dir := t.TempDir()
	dockerbed.Write(t, dir, s.files)
	dockerbed.Write(t, dir, map[string]string{"out/event": `{"pull_request": {"number": 7, "base": {"ref": "main"}}}`})
	dockerbed.Copy(t, echoServer(t), filepath.Join(dir, "echo"))
	command := exec.CommandContext(t.Context(), dockerbed.Binary(t), args...)
	command.Dir, command.Env = dir, append(append(os.Environ(), s.inherited...), env...)
	terminal, _ := command.CombinedOutput() // Whatever the verdict, the outputs count.
	// The runner takes these lines out of the log.
	got := outputs{"terminal": regexp.MustCompile(`(?m)^::add-mask::.*`).ReplaceAllString(string(terminal), "")}
	files, _ := os.ReadDir(filepath.Join(dir, "out"))
	for _, file := range files {
		content, _ := os.ReadFile(filepath.Join(dir, "out", file.Name()))
		got[file.Name()] = string(content)
	}
	return got
}

func (s setup) options() inputs {
	all := maps.Clone(outputFiles)
	maps.Copy(all, s.inputs)
	return all
}

func (s setup) command(t *testing.T) outputs {
	t.Helper()
	args := []string{"scan"}
	for name, value := range s.options() {
		for item := range strings.SplitSeq(value, "\n") {
			args = append(args, "--"+name+"="+item)
		}
	}
	return s.run(t, args, nil)
}

func (s setup) action(t *testing.T) outputs {
	t.Helper()
	api := githubtest.New(githubtest.State{})
	server := httptest.NewServer(api)
	defer server.Close()
	env := []string{
		"GITHUB_API_URL=" + server.URL + githubtest.Prefix, "GITHUB_REPOSITORY=" + githubtest.Repository, "GITHUB_WORKSPACE=.",
		"GITHUB_EVENT_NAME=pull_request", "GITHUB_EVENT_PATH=out/event", "GITHUB_REF=refs/pull/7/merge", "GITHUB_SHA=" + strings.Repeat("a", 40),
		"GITHUB_STEP_SUMMARY=out/summary", "GITHUB_OUTPUT=out/outputs", "ACT=", "INPUT_GITHUB-TOKEN=" + githubtest.Token,
	}
	for name, value := range s.options() {
		env = append(env, "INPUT_"+strings.ToUpper(name)+"="+value)
	}
	got := s.run(t, []string{"action"}, env)
	if comments := api.State().Comments; len(comments) == 1 && got["summary"] != "" {
		got["comment"] = comments[0].Body
	} else {
		t.Errorf("there is no comment, or no summary:\n%s", got["terminal"])
	}
	return got
}

// check wants no secret in any output, and proof that the server repeated each one.
func (s setup) check(t *testing.T, mode string, got outputs) {
	t.Helper()
	spellings := []string{"planted-", "PLANTED-", "-x9", githubtest.Token}
	for offset := range 3 {
		spellings = append(spellings, base64.StdEncoding.EncodeToString([]byte("planted-"[offset:offset+6])))
	}
	for name, text := range got {
		for _, spelling := range spellings {
			if at := strings.Index(text, spelling); at >= 0 {
				t.Errorf("the %s holds a secret: %s", name, text[max(0, at-150):min(len(text), at+50)])
				break
			}
		}
	}

	everything := fmt.Sprint(got)
	for _, match := range planted.FindAllStringSubmatch(fmt.Sprint(s), -1) {
		name := match[1]
		sentLater := slices.Contains([]string{"token", "second", "cookie", "path"}, name)
		unsent := mode == "exit" && sentLater || mode == "refuse" && name == "second"
		if !unsent && !strings.Contains(everything, "saw:"+name) {
			t.Errorf("the server never repeated the %s secret:\n%s", name, got["terminal"])
		}
	}
	switch {
	case mode == "serve" && !strings.Contains(got["sarif"], `"ruleId": "AUTH09"`):
		t.Errorf("the token's leak is not in the SARIF:\n%s", got["terminal"])
	case mode == "exit" && !strings.Contains(got["terminal"], "cannot serve streamable-http"):
		t.Errorf("an ordinary setting cannot be read:\n%s", got["terminal"])
	}
}
