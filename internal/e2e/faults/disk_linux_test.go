package faults

import (
	"fmt"
	"syscall"
	"testing"
)

// disk is a file system of a test's own, which it can fill.
type disk struct{ folder string }

// newDisk returns nil where this user may not mount one.
func newDisk(t *testing.T) *disk {
	d := &disk{t.TempDir()}
	if syscall.Mount("tmpfs", d.folder, "tmpfs", 0, "size=4g") != nil {
		return nil
	}
	t.Cleanup(func() { must(t, syscall.Unmount(d.folder, syscall.MNT_DETACH)) })
	return d
}

// fill shrinks the disk to what is in use.
func (d *disk) fill(t *testing.T) (free func()) {
	eventually(t, "the disk is full", func() bool { // it fails if a file has just grown
		var stat syscall.Statfs_t
		must(t, syscall.Statfs(d.folder, &stat))
		return syscall.Mount("", d.folder, "", syscall.MS_REMOUNT, fmt.Sprint("nr_blocks=", stat.Blocks-stat.Bfree)) == nil
	})
	return func() { must(t, syscall.Mount("", d.folder, "", syscall.MS_REMOUNT, "size=4g")) }
}
