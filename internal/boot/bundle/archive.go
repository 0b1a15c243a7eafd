package bundle

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// A Copy is a file or a folder, by its real path, and the absolute path that it gets in a container.
type Copy struct{ Source, Destination string }

// An Owner is the user and the group that copies belong to.
type Owner struct{ UID, GID int }

// Archive returns a tar archive of the copies, less every .git. It is written as it is read,
// and closing it returns the error, if any, that cut it short.
func Archive(copies []Copy, owner Owner) io.ReadCloser {
	r, w := io.Pipe()
	a := &archive{PipeReader: r, written: make(chan struct{})}
	go func() {
		defer close(a.written)
		a.err = writeArchive(w, copies, owner)
		w.CloseWithError(a.err)
	}()
	return a
}

type archive struct {
	*io.PipeReader
	written chan struct{}
	err     error
}

func (a *archive) Close() error {
	a.PipeReader.Close()
	<-a.written
	if errors.Is(a.err, io.ErrClosedPipe) {
		return nil
	}
	return a.err
}

func writeArchive(w io.Writer, copies []Copy, owner Owner) error {
	buffer := bufio.NewWriterSize(w, 256<<10)
	a := archiveWriter{tar.NewWriter(buffer), owner, make([]byte, 32<<10)}
	for _, c := range copies {
		err := walk(c.Source, withoutGit, func(f file) error {
			return a.add(f, path.Join(c.Destination, filepath.ToSlash(f.relative)))
		})
		if err != nil {
			return err
		}
	}
	return errors.Join(a.Close(), buffer.Flush())
}

type archiveWriter struct {
	*tar.Writer
	owner  Owner
	buffer []byte
}

func (a archiveWriter) add(f file, destination string) (err error) {
	header := &tar.Header{
		Name: strings.TrimPrefix(destination, "/"), Mode: readableMode(f), Uid: a.owner.UID, Gid: a.owner.GID,
		// Left to itself, tar would round some times up, into the future.
		ModTime: f.ModTime().Truncate(time.Second),
	}
	switch {
	case header.Name == "":
		return nil // The container's root keeps its owner.
	case f.IsDir():
		header.Typeflag = tar.TypeDir
		return a.WriteHeader(header)
	case f.isLink():
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = os.Readlink(f.path); err != nil {
			return err
		}
		return a.WriteHeader(header)
	}

	content, size, err := f.open()
	if err != nil {
		return err
	}
	defer content.Close()
	header.Typeflag, header.Size = tar.TypeReg, size
	if err := a.WriteHeader(header); err != nil {
		return err
	}
	// A log that grows meanwhile is taken at the size that the header has.
	if _, err := io.CopyBuffer(a.Writer, io.LimitReader(content, size), a.buffer); err != nil {
		return fmt.Errorf("copying %s: %w", f.path, err)
	}
	return nil
}

// readableMode opens a file to every user, for an entrypoint that switches to another.
func readableMode(info fs.FileInfo) int64 {
	// Windows has no bit to say what is executable.
	if info.IsDir() || os.PathSeparator == '\\' {
		return int64(info.Mode().Perm() | 0o755)
	}
	return int64(info.Mode().Perm() | 0o444)
}
