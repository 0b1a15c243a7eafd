package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/moby/moby/client"

	"github.com/rampart/rampart/internal/version"
)

const (
	cachedProber  = "rampart-prober"
	releasedImage = "ghcr.io/rampart/rampart"
	// proberVariable names an image of rampart to use as the prober, such as a mirror's.
	proberVariable = "RAMPART_PROBER_IMAGE"
	// ownImageLabel is set by rampart's Dockerfile.
	ownImageLabel = "rampart.image"
)

// A proberImage is fetched only when the engine turns out not to have it.
type proberImage struct {
	name  string
	fetch func(context.Context, Log) error
}

func (s *Session) proberImage(ctx context.Context) (proberImage, error) {
	name := cmp.Or(os.Getenv(proberVariable), s.ownImage(ctx))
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
		return proberImage{}, fmt.Errorf("this %s/%s binary cannot be the prober on a linux/%s engine, "+
			"and it is no release, so it has no published image.\n%s", runtime.GOOS, runtime.GOARCH, s.Arch, advice)
	}
	name = cmp.Or(name, releasedImage+":"+version.Release())
	return proberImage{name, func(ctx context.Context, log Log) error {
		if err := s.pull(ctx, name, log); err != nil {
			return fmt.Errorf("could not pull the prober's image %s: %w\n%s", name, err, advice)
		}
		return nil
	}}, nil
}

// ownImage is the id of rampart's image if this process runs in that, or else "".
// A job then need not make the prober's, which on a new runner it would do every time.
func (s *Session) ownImage(ctx context.Context) string {
	self, found, _ := s.ownContainer(ctx) // If it cannot be found, the binary makes an image.
	if !found || self.Config.Labels[ownImageLabel] == "" {
		return ""
	}
	return self.Image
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
