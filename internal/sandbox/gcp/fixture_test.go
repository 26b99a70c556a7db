package gcp_test

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	resourcemanager "cloud.google.com/go/resourcemanager/apiv3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"github.com/tagroll/tagroll/internal/sandbox/gcp"
)

const (
	zone    = "us-central1-a"
	crm     = "https://cloudresourcemanager.googleapis.com/v3/"
	compute = "https://compute.googleapis.com/compute/v1/projects/shop/"
)

type fixture struct {
	*gcp.Server
	t                        *testing.T
	url                      string
	client                   *http.Client
	elapsed                  atomic.Int64
	org, folder, project, vm *gcp.Resource
	env                      *gcp.Key
}

// redirect sends every request to the stand-in with its Host header unchanged.
type redirect struct {
	to   string
	next http.RoundTripper
}

func (d redirect) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Host, r.URL.Host, r.URL.Scheme = r.URL.Host, d.to, "http"
	if _, set := r.Header["Authorization"]; !set {
		r.Header.Set("Authorization", "Bearer "+gcp.Token)
	}
	return d.next.RoundTrip(r)
}

func setUp(t *testing.T, opts gcp.Options) *fixture {
	t.Helper()
	t.Parallel()
	f, start := &fixture{t: t}, time.Now()
	opts.Now = func() time.Time { return start.Add(time.Duration(f.elapsed.Load())) }
	f.Server = gcp.New(opts)
	server := httptest.NewServer(f.Server)
	t.Cleanup(server.Close)
	f.url = server.URL
	f.client = &http.Client{Transport: redirect{server.Listener.Addr().String(), server.Client().Transport}}
	f.org = f.AddOrganization("123", "example.com")
	f.folder = f.AddFolder(f.org, "retail")
	f.project = f.AddProject(f.folder, "shop", map[string]string{"tier": "gold"})
	f.vm = f.Add(f.project, gcp.Spec{Kind: gcp.Instance, Name: "web-1", Location: zone})
	f.env = f.AddKey(f.org, "env", "dev", "prod")
	return f
}

func (f *fixture) advance(d time.Duration) { f.elapsed.Add(int64(d)) }

func host(location string) string {
	return "https://" + strings.TrimPrefix(location+"-", "global-") + "cloudresourcemanager.googleapis.com"
}

func (f *fixture) bindings(location string) *resourcemanager.TagBindingsClient {
	client, err := resourcemanager.NewTagBindingsRESTClient(f.t.Context(), option.WithHTTPClient(f.client), option.WithEndpoint(host(location)))
	require.NoError(f.t, err)
	return client
}

type reply struct {
	t      *testing.T
	status int
	body   string
}

// do sends a request. header alternates names and values.
func (f *fixture) do(method, address, body string, header ...string) reply {
	f.t.Helper()
	request, err := http.NewRequestWithContext(f.t.Context(), method, address, strings.NewReader(body))
	require.NoError(f.t, err)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := f.client.Do(request)
	require.NoError(f.t, err)
	text, err := io.ReadAll(response.Body)
	require.NoError(f.t, cmp.Or(err, response.Body.Close()))
	return reply{f.t, response.StatusCode, string(text)}
}

func (f *fixture) get(address string, header ...string) reply {
	f.t.Helper()
	return f.do(http.MethodGet, address, "", header...)
}

func (f *fixture) bind(r *gcp.Resource, value string, header ...string) reply {
	f.t.Helper()
	return f.do(http.MethodPost, host(r.Location)+"/v3/tagBindings", `{"parent":"`+r.FullName+`","tagValueNamespacedName":"`+value+`"}`, header...)
}

func (f *fixture) unbind(r *gcp.Resource, id string) reply {
	f.t.Helper()
	return f.do(http.MethodDelete, host(r.Location)+"/v3/tagBindings/"+url.PathEscape(r.FullName)+"/"+id, "")
}

func (r reply) is(status int, parts ...string) reply {
	r.t.Helper()
	assert.Equal(r.t, status, r.status, r.body)
	for _, part := range parts {
		assert.Contains(r.t, r.body, part)
	}
	return r
}

func (r reply) into(value any) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.is(http.StatusOK).body), value))
}

func (r reply) field(name string) string {
	r.t.Helper()
	var fields map[string]any
	r.into(&fields)
	text, _ := fields[name].(string)
	return text
}
