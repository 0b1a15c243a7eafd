// Package dockerfile reads a Dockerfile with BuildKit's own parser, and tells what a build of it does.
package dockerfile

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/parser"
)

// MaxSize is far beyond any real Dockerfile.
const MaxSize = 4 << 20

// ErrTooLarge is the error for a text above [MaxSize].
var ErrTooLarge = fmt.Errorf("it is larger than %d MiB, the limit for a Dockerfile", MaxSize>>20)

// A File is a parsed Dockerfile.
type File struct {
	Stages []Stage
	// StandardFrontend is false if `# syntax=` may hand the build to another program than a recent one of Docker's.
	StandardFrontend bool
}

// A Stage is a FROM and the instructions up to the next.
type Stage struct {
	// Name is what follows AS, in lower case, or "".
	Name string
	// Instructions begin with the FROM.
	Instructions []Instruction
}

// Parse accepts what `docker build` does, and instructions that it does not know as well.
func Parse(text []byte) (*File, error) {
	if len(text) > MaxSize {
		return nil, ErrTooLarge
	}
	parsed, err := parser.Parse(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	f := &File{StandardFrontend: hasStandardFrontend(text)}
	for _, node := range parsed.AST.Children {
		in := instructionOf(node)
		if in.Verb == "FROM" {
			f.Stages = append(f.Stages, Stage{Name: stageName(in)})
		}
		if last := len(f.Stages) - 1; last >= 0 {
			f.Stages[last].Instructions = append(f.Stages[last].Instructions, in)
		}
	}
	return f, nil
}

func instructionOf(node *parser.Node) Instruction {
	in := Instruction{Line: node.StartLine, Verb: strings.ToUpper(node.Value), Flags: node.Flags}
	for argument := node.Next; argument != nil; argument = argument.Next {
		in.Arguments = append(in.Arguments, argument.Value)
	}
	for _, heredoc := range node.Heredocs {
		in.Heredocs = append(in.Heredocs, heredoc.Content)
	}
	return in
}

func stageName(from Instruction) string {
	if len(from.Arguments) == 3 && strings.EqualFold(from.Arguments[1], "AS") {
		return strings.ToLower(from.Arguments[2])
	}
	return ""
}
