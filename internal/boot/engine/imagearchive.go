package engine

import (
	"archive/tar"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
)

// writeImage writes an archive as `docker save` does. It has no dates, so
// scans that load it at the same moment make one image, not several.
func writeImage(w io.Writer, name string) error {
	sources, err := executableFiles()
	if err != nil {
		return err
	}
	// The layer is written twice rather than held in memory: first to learn its size and digest.
	digest := sha256.New()
	size, err := writeLayer(digest, sources)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	for file, text := range map[string]string{
		"manifest.json": fmt.Sprintf(`[{"Config": "config.json", "RepoTags": [%q], "Layers": ["layer.tar"]}]`, name),
		"config.json": fmt.Sprintf(`{"os": "linux", "architecture": %q,
			"config": {"Entrypoint": [%q], "Env": ["LD_LIBRARY_PATH=%s"]},
			"rootfs": {"type": "layers", "diff_ids": ["sha256:%x"]}}`,
			runtime.GOARCH, binaryPath, libraryDir, digest.Sum(nil)),
	} {
		if err := writeEntry(archive, file, strings.NewReader(text), int64(len(text))); err != nil {
			return err
		}
	}
	if err := archive.WriteHeader(&tar.Header{Name: "layer.tar", Mode: 0o644, Size: size}); err != nil {
		return err
	}
	if _, err := writeLayer(archive, sources); err != nil {
		return err
	}
	return archive.Close()
}

func writeLayer(w io.Writer, sources map[string]string) (int64, error) {
	var size counter
	layer := tar.NewWriter(io.MultiWriter(w, &size))
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		file, err := os.Open(sources[name])
		if err != nil {
			return 0, err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return 0, err
		}
		if err := writeEntry(layer, name, file, info.Size()); err != nil {
			return 0, err
		}
	}
	err := layer.Close()
	return int64(size), err
}

func writeEntry(archive *tar.Writer, name string, content io.Reader, size int64) error {
	if err := archive.WriteHeader(&tar.Header{Name: strings.TrimPrefix(name, "/"), Mode: 0o755, Size: size}); err != nil {
		return err
	}
	_, err := io.Copy(archive, content)
	return err
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}
