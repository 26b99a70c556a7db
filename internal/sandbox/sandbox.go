// Package sandbox serves the Keystone and GCP stand-ins on loopback, for the demo, the sandbox command and tests.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/tagroll/tagroll/internal/sandbox/gcp"
	"github.com/tagroll/tagroll/internal/sandbox/keystone"
)

// Cloud is the name of the stand-in's clouds.yaml entry.
const Cloud = "sandbox"

// Sandbox is both stand-ins, each on a port of its own.
type Sandbox struct {
	KeystoneURL, GCPURL string
	servers             []*http.Server
}

// Start serves the two handlers until Close.
func Start(ctx context.Context, keystone, gcp http.Handler) (*Sandbox, error) {
	s := &Sandbox{}
	var keystoneErr, gcpErr error
	s.KeystoneURL, keystoneErr = s.serve(ctx, keystone)
	s.GCPURL, gcpErr = s.serve(ctx, gcp)
	if err := errors.Join(keystoneErr, gcpErr); err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot listen on loopback: %w", err)
	}
	return s, nil
}

func (s *Sandbox) serve(ctx context.Context, handler http.Handler) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	s.servers = append(s.servers, server)
	go func() { _ = server.Serve(listener) }()
	return "http://" + listener.Addr().String(), nil
}

// Close stops both servers.
func (s *Sandbox) Close() {
	for _, server := range s.servers {
		_ = server.Close()
	}
}

// Variable is one environment variable.
type Variable struct{ Name, Value string }

// Login writes a clouds.yaml into dir, and gives the variables that point tagroll at both stand-ins.
func (s *Sandbox) Login(dir string) ([]Variable, error) {
	path, err := filepath.Abs(filepath.Join(dir, ".sandbox-clouds.yaml"))
	if err != nil {
		return nil, err
	}
	clouds := fmt.Sprintf(`clouds:
  %s:
    region_name: %s
    auth:
      auth_url: %s/v3
      username: %s
      password: %s
      project_name: %s
      user_domain_name: Default
      project_domain_name: Default
`, Cloud, keystone.Region, s.KeystoneURL, keystone.AdminUser, keystone.AdminPassword, keystone.AdminProject)
	return []Variable{
		{"OS_CLIENT_CONFIG_FILE", path},
		{"OS_CLOUD", Cloud},
		{"TAGROLL_GCP_ENDPOINT", s.GCPURL},
		{"CLOUDSDK_AUTH_ACCESS_TOKEN", gcp.Token},
		{"TAGROLL_PROJECT", Project},
		{"TAGROLL_PARENT", Organization},
	}, os.WriteFile(path, []byte(clouds), 0o600)
}

// WriteExamples puts the example manifest and roster in dir, but keeps files that are already there.
func WriteExamples(dir string) error {
	for name, text := range map[string]string{ManifestName: Manifest, rosterName: roster} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
