package syntax

import (
	"path"
	"strings"
)

// A Language is one whose source rampart reads.
type Language string

// The languages. TypeScript includes JavaScript, and Java includes Kotlin.
const (
	Go         Language = "Go"
	TypeScript Language = "TypeScript"
	Python     Language = "Python"
	Rust       Language = "Rust"
	Java       Language = "Java"
	CSharp     Language = "C#"
)

// LanguageOf goes by a file's extension, and is empty for other files.
func LanguageOf(name string) Language {
	switch path.Ext(name) {
	case ".go":
		return Go
	case ".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs":
		return TypeScript
	case ".py":
		return Python
	case ".rs":
		return Rust
	case ".java", ".kt":
		return Java
	case ".cs":
		return CSharp
	}
	return ""
}

// IsTyped tells a TypeScript file from a JavaScript one.
func IsTyped(name string) bool {
	switch path.Ext(name) {
	case ".ts", ".mts", ".cts", ".tsx":
		return true
	}
	return false
}

// Stem is a file's name without its folder and extension.
func Stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
