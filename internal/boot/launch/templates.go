package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// largestTemplate is far more than a configuration file holds.
const largestTemplate = 1 << 20

// programExtensions are of languages in whose strings {token} or {issuer} means a variable of the program's.
var programExtensions = []string{".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rs", ".rb", ".cs"}

// ReadTemplates returns by path the text of each file that holds a placeholder. Folders are not searched.
func ReadTemplates(paths []string) (map[string]string, error) {
	templates := map[string]string{}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		isProgram := slices.Contains(programExtensions, filepath.Ext(path))
		if isProgram || !info.Mode().IsRegular() || info.Size() > largestTemplate {
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		text := string(content)
		isBinary := strings.ContainsRune(text, 0)
		if !isBinary && (issuerPlaceholders(text) != nil || firstTokenWord(wordInFile(), text) != "") {
			templates[path] = text
		}
	}
	return templates, nil
}
