// Package cmdline adds arguments to an image's command or a shell script, so that they reach the server.
package cmdline

import (
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/strutil"
)

// WithArgs returns the image's CMD for the given `args`. Flags go after the image's
// command, unless it has an entrypoint of its own. Anything else replaces the command.
func WithArgs(image engine.Image, args []string) []string {
	switch {
	case len(args) == 0:
		return image.Cmd
	case isFlag(args[0]) && !HasOwnEntrypoint(image):
		return appendArgs(image.Cmd, args)
	default:
		return args
	}
}

// HasOwnEntrypoint reports whether the ENTRYPOINT is the server, and not something that runs the CMD.
func HasOwnEntrypoint(image engine.Image) bool {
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
	interpreters := []string{"node", "npm", "npx", "bun", "deno", "python", "uv", "java", "dotnet", "sh", "bash"}
	return slices.Contains(interpreters, strings.TrimRight(path.Base(program), "0123456789."))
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
	commands := Commands(script)
	last := strings.Fields(strings.TrimPrefix(commands[len(commands)-1], "exec "))
	return strings.TrimSpace(script) + " " + inert.CommandLine(slices.Concat(separator(last), args))
}

// Commands parts a script at && and at the ends of its lines.
func Commands(script string) []string {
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

// ArgsFor returns the `args` that give the image's command the chosen arguments, in place of its choice of stdio.
// It prefers the arguments alone, which stay right when the CMD changes.
func ArgsFor(image engine.Image, given []string, chosen discover.Settings) []string {
	words := chosen.Words()
	if chosen[0].Kind == discover.Command {
		return words
	}
	command := WithArgs(image, given)
	if script, ok := shellScript(command); ok {
		command = []string{command[0], command[1], ScriptWith(script, chosen)}
	} else {
		command = withoutStdio(command)
		if chosen[0].Kind == discover.Subcommand && HasOwnEntrypoint(image) && !slices.ContainsFunc(command, isFile) {
			command = nil
		}
		command = appendArgs(command, words)
	}
	if slices.Equal(WithArgs(image, words), command) {
		return words
	}
	return command
}

// ScriptWith gives the last command of a script the chosen arguments.
func ScriptWith(script string, chosen discover.Settings) string {
	commands := Commands(script)
	last := commands[len(commands)-1]
	before := strings.TrimSuffix(strings.TrimSpace(script), last)
	switch {
	case !strings.HasSuffix(strings.TrimSpace(script), last): // It runs over several lines.
		return appendToScript(script, chosen.Words())
	case chosen[0].Kind == discover.Command:
		return before + inert.CommandLine(chosen.Words())
	default:
		return appendToScript(before+strings.Join(withoutStdio(strings.Split(last, " ")), " "), chosen.Words())
	}
}

// withoutStdio drops the words by which a command chooses stdio, or only asks for help.
func withoutStdio(command []string) []string {
	var kept []string
	for _, word := range command {
		switch {
		case word == "stdio" && len(kept) > 0 && isTransportFlag(kept[len(kept)-1]):
			kept = kept[:len(kept)-1]
		case word == "stdio", word == "--stdio", word == "--help", isFlag(word) && strings.HasSuffix(word, "=stdio"):
		default:
			kept = append(kept, word)
		}
	}
	return kept
}

func isTransportFlag(word string) bool {
	return isFlag(word) && (word == "-t" || strutil.HasAny(word, "transport", "mode", "protocol", "type"))
}

func isFile(word string) bool { return !isFlag(word) && strings.ContainsAny(word, "./") }

// WithoutInstall keeps of a script its last command, and those that set the shell up for it.
func WithoutInstall(script string) string {
	commands := Commands(script)
	last := len(commands) - 1
	setUp := slices.DeleteFunc(slices.Clone(commands[:last]), func(command string) bool {
		first, _, _ := strings.Cut(command, " ")
		return !slices.Contains([]string{"cd", "export", "set", ".", "source"}, first)
	})
	return strings.Join(append(setUp, commands[last]), " && ")
}
