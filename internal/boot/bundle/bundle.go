// Package bundle packs files of the workspace for a build or a container, without the checkout's credentials.
package bundle

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// A Writer adds files to a tar archive.
type Writer struct {
	// UID and GID own what is added.
	UID, GID int
	// Readable opens what is added to every user, for an entrypoint that switches to another.
	Readable bool

	archive *tar.Writer
}

// Stream returns the archive that fill writes, as it is read. Closing it returns fill's error.
func Stream(fill func(*Writer) error) io.ReadCloser {
	r, w := io.Pipe()
	s := &stream{r, make(chan error, 1)}
	go func() {
		buffer := bufio.NewWriterSize(w, 256<<10)
		archive := tar.NewWriter(buffer)
		err := fill(&Writer{archive: archive})
		if err == nil {
			err = errors.Join(archive.Close(), buffer.Flush())
		}
		w.CloseWithError(err)
		s.filled <- err
	}()
	return s
}

type stream struct {
	*io.PipeReader
	filled chan error
}

func (s *stream) Close() error {
	s.PipeReader.Close()
	err := <-s.filled
	s.filled <- err
	if errors.Is(err, io.ErrClosedPipe) {
		return nil
	}
	return err
}

// Resolve returns the real path of a file that an option names. A pull request can
// replace any file by a link, so a name inside the workspace must also lead inside it.
func Resolve(workspace, name string) (string, error) {
	full := filepath.Clean(name)
	if !filepath.IsAbs(name) {
		full = filepath.Join(workspace, name)
	}
	resolved, err := filepath.EvalSymlinks(full)
	if err != nil {
		return "", err
	}
	root, err := filepath.EvalSymlinks(workspace)
	if err != nil {
		return "", err
	}
	if (within(workspace, full) || within(root, full)) && !within(root, resolved) {
		return "", fmt.Errorf("%s is a link that leads out of the workspace; name the file that it stands for", name)
	}
	return resolved, nil
}

func within(dir, name string) bool {
	relative, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(relative)
}

// A Filter is asked about each path below a folder. It may return [fs.SkipDir].
type Filter func(relative string, entry fs.DirEntry) (keep bool, err error)

// Everything is the filter that keeps all.
func Everything(string, fs.DirEntry) (bool, error) { return true, nil }

// WithoutGit is the filter that leaves out every .git.
func WithoutGit(_ string, entry fs.DirEntry) (bool, error) {
	if entry.Name() == ".git" {
		return leaveOut(entry)
	}
	return true, nil
}

func leaveOut(entry fs.DirEntry) (bool, error) {
	if entry.IsDir() {
		return false, fs.SkipDir
	}
	return false, nil
}

// Add puts a file or a folder in the archive under a name. Links are kept as links, never followed.
func (w *Writer) Add(source, name string, filter Filter) error {
	return filepath.WalkDir(source, func(file string, entry fs.DirEntry, unreadable error) error {
		if unreadable != nil {
			return unreadable
		}
		relative, err := filepath.Rel(source, file)
		if err != nil {
			return err
		}
		if relative != "." {
			if keep, err := filter(relative, entry); !keep {
				return err
			}
			if holdsCredentials(file, entry) {
				_, err := leaveOut(entry)
				return err
			}
		}
		return w.addOne(file, path.Join(name, filepath.ToSlash(relative)), entry)
	})
}

func (w *Writer) addOne(file, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	// Left to itself, tar would round some times up, into the future.
	header := &tar.Header{Name: name, Mode: w.mode(info), ModTime: info.ModTime().Truncate(time.Second), Uid: w.UID, Gid: w.GID}
	switch {
	case name == ".":
		return nil
	case info.IsDir():
		header.Typeflag, header.Name = tar.TypeDir, name+"/"
		return w.archive.WriteHeader(header)
	case info.Mode()&fs.ModeSymlink != 0:
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = os.Readlink(file); err != nil {
			return err
		}
		return w.archive.WriteHeader(header)
	case !info.Mode().IsRegular():
		return nil
	case isGitConfig(file):
		config, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		config = harmlessConfig(config)
		return w.write(header, bytes.NewReader(config), int64(len(config)))
	}
	content, err := os.Open(file)
	if err != nil {
		return err
	}
	defer content.Close()
	return w.write(header, content, info.Size())
}

func (w *Writer) write(header *tar.Header, content io.Reader, size int64) error {
	header.Typeflag, header.Size = tar.TypeReg, size
	if err := w.archive.WriteHeader(header); err != nil {
		return err
	}
	// A log that grows meanwhile is taken at the size that the header has.
	if _, err := io.CopyN(w.archive, content, size); err != nil {
		return fmt.Errorf("copying %s: %w", header.Name, err)
	}
	return nil
}

func (w *Writer) mode(info fs.FileInfo) int64 {
	mode := info.Mode().Perm()
	switch {
	case os.PathSeparator == '\\', w.Readable && info.IsDir():
		mode |= 0o755 // Windows has no bit to say what is executable.
	case w.Readable:
		mode |= 0o444
	}
	return int64(mode)
}
