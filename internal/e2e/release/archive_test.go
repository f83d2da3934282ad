package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"testing"
)

const folderArchive = "folder/data.tar.gz"

// pack archives a data folder, without the names of its owners.
func (r release) pack(t *testing.T, folder string) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		must(t, err)
		if entry.IsDir() {
			return files.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: 0o700})
		}
		data := release(folder).read(t, name)
		must(t, files.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(data))}))
		_, err = files.Write(data)
		return err
	}))
	must(t, errors.Join(files.Close(), zipped.Close()))
	r.write(t, folderArchive, archive.Bytes())
}

// unpack returns a new copy of the release's data folder.
func (r release) unpack(t *testing.T) string {
	t.Helper()
	folder := release(t.TempDir())
	zipped, err := gzip.NewReader(bytes.NewReader(r.read(t, folderArchive)))
	must(t, err)
	for files := tar.NewReader(zipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return string(folder)
		}
		must(t, err)
		if header.Typeflag == tar.TypeDir {
			must(t, os.MkdirAll(folder.path(header.Name), 0o700))
			continue
		}
		data, err := io.ReadAll(files)
		must(t, err)
		folder.write(t, header.Name, data)
	}
}
