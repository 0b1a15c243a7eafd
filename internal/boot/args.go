package boot

import (
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/inert"
)

// commandWith returns the image's CMD for the given `args`. Flags go after the image's
// command, unless it has an entrypoint of its own. Anything else replaces the command.
func commandWith(image engine.Image, args []string) []string {
	switch {
	case len(args) == 0:
		return image.Cmd
	case isFlag(args[0]) && !hasOwnEntrypoint(image):
		return appendArgs(image.Cmd, args)
	default:
		return args
	}
}

// hasOwnEntrypoint reports whether the ENTRYPOINT is the server, and not something that runs the CMD.
func hasOwnEntrypoint(image engine.Image) bool {
	words := slices.DeleteFunc(slices.Clone(image.Entrypoint), isFlag)
	switch {
	case len(words) == 0:
		return false
	case len(image.Cmd) == 0 || isFlag(image.Cmd[0]):
		return true
	}
	last := words[len(words)-1]
	// The first two are the entrypoints of the official and the distroless Node images.
	if last == "docker-entrypoint.sh" || last == "/nodejs/bin/node" {
		return false
	}
	if slices.Contains([]string{"tini", "tini-static", "dumb-init", "catatonit", "env"}, path.Base(last)) {
		return false
	}
	return !strings.Contains(path.Base(last), "entrypoint") || !isInterpreter(image.Cmd[0])
}

func isFlag(word string) bool { return strings.HasPrefix(word, "-") }

func isInterpreter(program string) bool {
	name := strings.TrimRight(path.Base(program), "0123456789.")
	return slices.Contains([]string{"node", "npm", "npx", "bun", "deno", "python", "uv", "java", "dotnet", "sh", "bash"}, name)
}

// appendArgs adds arguments so that they reach the program that the command starts.
func appendArgs(command, args []string) []string {
	if script, ok := shellScript(command); ok {
		return []string{command[0], command[1], appendToScript(script, args)}
	}
	return slices.Concat(command, separator(command), args)
}

// shellScript returns the script of a command in a Dockerfile's shell form.
func shellScript(command []string) (string, bool) {
	if len(command) != 3 || !strings.HasSuffix(command[0], "sh") || !strings.HasSuffix(command[1], "c") {
		return "", false
	}
	return command[2], true
}

func appendToScript(script string, args []string) string {
	commands := splitScript(script)
	last := strings.Fields(strings.TrimPrefix(commands[len(commands)-1], "exec "))
	return strings.TrimSpace(script) + " " + inert.CommandLine(slices.Concat(separator(last), args))
}

// splitScript parts a script at && and at the ends of its lines.
func splitScript(script string) []string {
	script = strings.NewReplacer("\\\n", " ", "&&\n", "\n", "&&", "\n").Replace(strings.TrimSpace(script))
	commands := strings.Split(script, "\n")
	for i, command := range commands {
		commands[i] = strings.TrimSpace(command)
	}
	return commands
}

// separator is the "--" without which npm keeps flags for itself.
func separator(command []string) []string {
	if len(command) > 0 && path.Base(command[0]) == "npm" && !slices.Contains(command, "--") {
		return []string{"--"}
	}
	return nil
}
