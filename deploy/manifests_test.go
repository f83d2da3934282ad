package deploy

import (
	"bytes"
	"errors"
	"io"
	"path"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/hinge/hinge/configs"
)

// object has the fields that the tests read, of any kind of Kubernetes object.
type object struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Selector map[string]any
		Template struct {
			Metadata struct{ Labels map[string]any }
			Spec     pod
		}
		Ports []struct {
			Port       int
			TargetPort string `yaml:"targetPort"`
		}
		ClusterIP       string `yaml:"clusterIP"`
		PublishNotReady bool   `yaml:"publishNotReadyAddresses"`
	}
}

type pod struct {
	Containers []container
	Volumes    []struct {
		Name      string
		ConfigMap struct{ Name string } `yaml:"configMap"`
	}
}

type container struct {
	Args  []string
	Ports []struct {
		Name   string
		Number int `yaml:"containerPort"`
	}
	Mounts []struct {
		Name string
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	Resources struct{ Limits struct{ Memory string } }
	Startup   probe `yaml:"startupProbe"`
	Liveness  probe `yaml:"livenessProbe"`
	Readiness probe `yaml:"readinessProbe"`
}

type probe struct {
	Get struct{ Path, Port string } `yaml:"httpGet"`
}

func (o object) container() container { return o.Spec.Template.Spec.Containers[0] }

func (c container) port(t *testing.T, name string) int {
	t.Helper()
	for _, port := range c.Ports {
		if port.Name == name {
			return port.Number
		}
	}
	t.Fatalf("the container has no port %q", name)
	return 0
}

// find returns an object from the files that the kustomization lists.
func find(t *testing.T, kind, name string) object {
	t.Helper()
	var kustomization struct{ Resources []string }
	readYAML(t, "kubernetes/kustomization.yaml", &kustomization)
	for _, file := range kustomization.Resources {
		documents := yaml.NewDecoder(bytes.NewReader(readFile(t, "kubernetes/"+file)))
		for {
			var o object
			err := documents.Decode(&o)
			if errors.Is(err, io.EOF) {
				break
			}
			must(t, err)
			if o.Kind == kind && o.Metadata.Name == name {
				return o
			}
		}
	}
	t.Fatalf("there is no %s %q", kind, name)
	return object{}
}

// workerConfig loads the config that a worker's arguments lead to, through its mount and its volume.
func workerConfig(t *testing.T) configs.Config {
	workers := find(t, "Deployment", "hinge")
	c := workers.container()
	file, ok := strings.CutPrefix(strings.Join(c.Args, " "), "run --config=")
	if !ok {
		t.Fatalf("the arguments %q do not run a worker on a config", c.Args)
	}
	var text string
	for _, mount := range c.Mounts {
		for _, volume := range workers.Spec.Template.Spec.Volumes {
			if mount.Path == path.Dir(file) && volume.Name == mount.Name {
				text = find(t, "ConfigMap", volume.ConfigMap.Name).Data[path.Base(file)]
			}
		}
	}
	if text == "" {
		t.Fatalf("no ConfigMap is mounted to give %s", file)
	}
	config, err := configs.Load(writeTemp(t, []byte(text)))
	must(t, err)
	return config
}
