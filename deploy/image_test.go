package deploy

import (
	"debug/elf"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hinge/hinge/internal/testkit/outside"
)

var testImage = flag.Bool("image", false, "build the Dockerfile with buildah and run the image; needs root")

// buildah runs buildah on a store of the test's own, with no daemon or registry.
type buildah struct {
	program string
	store   []string
}

func newBuildah(t *testing.T) buildah {
	t.Setenv("BUILDAH_ISOLATION", "chroot")
	return buildah{outside.Program(t, "buildah"), []string{"--storage-driver", "vfs", "--root", t.TempDir(), "--runroot", t.TempDir()}}
}

func (b buildah) do(t *testing.T, args ...string) string {
	t.Helper()
	return run(t, b.program, slices.Concat(b.store, args)...)
}

// standInForGolang makes the Dockerfile's base image out of busybox and this machine's
// certificates. It returns the flags that mount this machine's Go and its caches in it.
func (b buildah) standInForGolang(t *testing.T, busybox string) (mounts []string) {
	const certificates = "/etc/ssl/certs/ca-certificates.crt"
	base := b.do(t, "from", "scratch")
	b.do(t, "copy", base, busybox, "/bin/busybox")
	b.do(t, "copy", base, certificates, certificates)
	b.do(t, "run", base, "/bin/busybox", "sh", "-c", "/bin/busybox --install -s /bin && /bin/mkdir -p /tmp")
	b.do(t, "config", "--env", "PATH=/GOROOT/bin:/bin", "--env", "GOPROXY=off", base)
	for _, name := range []string{"GOROOT", "GOMODCACHE", "GOCACHE"} {
		b.do(t, "config", "--env", name+"=/"+name, base)
		mounts = append(mounts, "--volume", run(t, "go", "env", name)+":/"+name)
	}
	b.do(t, "commit", base, regexp.MustCompile(`golang:\S+`).FindString(string(readFile(t, "../Dockerfile"))))
	run(t, "go", "mod", "download") // the build itself is offline
	return mounts
}

func TestImage(t *testing.T) {
	if !*testImage {
		t.Skip("slow; give -image")
	}
	b, busybox := newBuildah(t), outside.Program(t, "busybox")
	b.do(t, slices.Concat([]string{"build", "--pull-never", "--tag", "hinge"}, b.standInForGolang(t, busybox), []string{".."})...)

	var image struct {
		OCIv1 struct{ Config struct{ Entrypoint []string } }
	}
	must(t, json.Unmarshal([]byte(b.do(t, "inspect", "--type", "image", "hinge")), &image))
	container := b.do(t, "from", "--pull-never", "hinge")
	demo := func(mounts ...string) (string, error) {
		args := slices.Concat(b.store, []string{"run"}, mounts, []string{container}, image.OCIv1.Config.Entrypoint, []string{"demo"})
		out, err := exec.CommandContext(t.Context(), b.program, args...).CombinedOutput()
		return string(out), err
	}
	wantPredictions := func(t *testing.T, mounts ...string) {
		if out, err := demo(mounts...); err != nil || !regexp.MustCompile(`Accuracy on [1-9][\d,]+ flights`).MatchString(out) {
			t.Errorf("%v: %s", err, out)
		}
	}
	// buildah has no --read-only, but the user can write nowhere other than /data and /tmp.
	mount := func(t *testing.T, at, mode string) string {
		folder := filepath.Join(t.TempDir(), "volume")
		must(t, os.Mkdir(folder, 0o700))
		must(t, os.Chmod(folder, 0o777))
		return "--volume=" + folder + ":" + at + ":" + mode
	}

	t.Run("user 65532 can write in /data", func(t *testing.T) {
		got := b.do(t, "run", "--volume", busybox+":/busybox:ro", container, "/busybox", "sh", "-c", ": >file && pwd && /busybox id -u")
		if got != "/data\n65532" {
			t.Errorf("got the folder and user %q", got)
		}
	})
	t.Run("demo", func(t *testing.T) { wantPredictions(t) })
	t.Run("demo with only /tmp writable", func(t *testing.T) { wantPredictions(t, mount(t, "/data", "ro"), mount(t, "/tmp", "rw")) })
	t.Run("demo with nothing writable says what to mount", func(t *testing.T) {
		if out, err := demo(mount(t, "/data", "ro"), mount(t, "/tmp", "ro")); err == nil || !strings.Contains(out, "--tmpfs /tmp") {
			t.Errorf("%v: %s", err, out)
		}
	})
}

// Compiling all of hinge once more would take minutes, so the Dockerfile gets an empty program in its place.
func TestImageCrossBuildsForArm(t *testing.T) {
	if !*testImage {
		t.Skip("slow; give -image")
	}
	source := t.TempDir()
	must(t, os.CopyFS(source, fstest.MapFS{
		"Dockerfile":                       {Data: readFile(t, "../Dockerfile")},
		"go.mod":                           {Data: []byte("module empty\n")},
		"go.sum":                           {},
		"cmd/hinge/main.go":                {Data: []byte("package main\n\nfunc main() {}\n")},
		"cmd/internal/demo/flights.csv.gz": {},
	}))
	b := newBuildah(t)
	mounts := b.standInForGolang(t, outside.Program(t, "busybox"))
	platforms := []string{"--platform", "linux/arm64", "--build-arg", "BUILDPLATFORM=linux/" + runtime.GOARCH} // buildah 1.28 does not set it
	b.do(t, slices.Concat([]string{"build", "--pull-never", "--tag", "hinge"}, platforms, mounts, []string{source})...)

	label := b.do(t, "inspect", "--type", "image", "--format", "{{.OCIv1.Architecture}}", "hinge")
	program, err := elf.Open(filepath.Join(b.do(t, "mount", b.do(t, "from", "--pull-never", "hinge")), "hinge"))
	must(t, err)
	defer program.Close()
	if label != "arm64" || program.Machine != elf.EM_AARCH64 {
		t.Errorf("the image is for %s, and its program for %v", label, program.Machine)
	}
}
