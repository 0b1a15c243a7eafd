package engine

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/moby/moby/client"

	"github.com/rampart/rampart/internal/version"
)

const (
	cachedProber  = "rampart-prober"
	releasedImage = "ghcr.io/rampart/rampart"
	// proberVariable names an image of rampart to use as the prober, such as a mirror's.
	proberVariable = "RAMPART_PROBER_IMAGE"
)

// A proberImage is fetched only when the engine turns out not to have it.
type proberImage struct {
	name  string
	fetch func(context.Context, Log) error
}

func (s *Session) proberImage() (proberImage, error) {
	name := os.Getenv(proberVariable)
	if name == "" && runtime.GOOS == "linux" && runtime.GOARCH == s.Arch {
		id, err := executableID()
		if err != nil {
			return proberImage{}, fmt.Errorf("reading rampart's own binary: %w", err)
		}
		name = cachedProber + ":" + id
		return proberImage{name, func(ctx context.Context, _ Log) error { return s.loadSelf(ctx, name) }}, nil
	}

	advice := fmt.Sprintf("In rampart's source, run `docker build -t rampart .`, then set %s=rampart.\n"+
		"`rampart scan --run 'COMMAND'` and `rampart probe URL` need no image", proberVariable)
	if name == "" && version.Release() == "" {
		return proberImage{}, fmt.Errorf("this %s/%s binary cannot be the prober on a linux/%s engine, and it is no release, so it has no published image.\n%s",
			runtime.GOOS, runtime.GOARCH, s.Arch, advice)
	}
	name = cmp.Or(name, releasedImage+":"+version.Release())
	return proberImage{name, func(ctx context.Context, log Log) error {
		if err := s.pull(ctx, name, log); err != nil {
			return fmt.Errorf("could not pull the prober's image %s: %w\n%s", name, err, advice)
		}
		return nil
	}}, nil
}

// loadSelf makes an image of the running binary.
func (s *Session) loadSelf(ctx context.Context, name string) error {
	archive, w := io.Pipe()
	defer archive.Close()
	go func() { w.CloseWithError(writeImage(w, name)) }()
	if err := s.load(ctx, archive); err != nil {
		return fmt.Errorf("making the prober's image: %w", err)
	}
	return nil
}

// dropOtherProbers leaves one cached image. The engine refuses to drop one that a scan is using.
func (s *Session) dropOtherProbers(ctx context.Context, keep string) {
	cached, _ := s.api.ImageList(ctx, client.ImageListOptions{Filters: client.Filters{}.Add("reference", cachedProber)})
	for _, image := range cached.Items {
		for _, tag := range image.RepoTags {
			if tag != keep && strings.HasPrefix(tag, cachedProber+":") {
				_ = s.removeImage(tag)
			}
		}
	}
}

func (s *Session) load(ctx context.Context, archive io.Reader) error {
	answer, err := s.api.ImageLoad(ctx, archive, client.ImageLoadWithQuiet(true))
	if err != nil {
		return err
	}
	defer answer.Close()
	for messages := json.NewDecoder(answer); ; {
		var message struct{ ErrorDetail struct{ Message string } }
		switch err := messages.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case message.ErrorDetail.Message != "":
			return fmt.Errorf("the engine says: %s", message.ErrorDetail.Message)
		}
	}
}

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
			"rootfs": {"type": "layers", "diff_ids": ["sha256:%x"]}}`, runtime.GOARCH, binaryPath, libraryDir, digest.Sum(nil)),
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
