package tags_test

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	provider "github.com/tagroll/tagroll/internal/gcp"
	"github.com/tagroll/tagroll/internal/sandbox/gcp"
)

const (
	fleetSize   = 400
	fleetTarget = "{select: {kind: Instance, labels: {app: web}}, tags: {env: prod, owner: sre}}"
)

func (w *world) fleet(size int, tags ...string) []*gcp.Resource {
	vms := make([]*gcp.Resource, size)
	for i := range vms {
		vms[i] = w.vm(fmt.Sprint("web-", i), []string{zoneA, zoneB, "europe-west1-b"}[i%3], "web", tags...)
	}
	return vms
}

func TestAFleetInSyncCostsOneRequestAVM(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.fleet(fleetSize, "env/prod", "owner/sre")
	w.targets(fleetTarget)

	assert.Equal(t, 2*fleetSize, w.diff().Expect(0).Document().Summary.Unchanged)

	requests := w.GCPTap.Take()
	assert.Len(t, matching(requests, "/effectiveTags"), fleetSize)
	assert.Len(t, requests, fleetSize+5, "the project, the list, two tags, and who the token is")
}

func TestAFleetsDisksCostOneList(t *testing.T) {
	t.Parallel()
	const size = 20
	w := newWorld(t)
	for i := range size {
		name := fmt.Sprint("web-", i)
		w.GCP.Add(w.project, gcp.Spec{Kind: gcp.Instance, Name: name, Location: zoneA, Disks: []*gcp.Resource{w.add(gcp.Disk, name, zoneA)}})
	}
	w.targets("{select: {kind: Instance}, include: [disks], tags: {env: prod}}")

	assert.Equal(t, 2*size, w.diff().Expect(2).Document().Summary.Add)
	assert.Len(t, matching(w.GCPTap.Take(), "/compute/v1/"), 2)
}

func TestNoMoreRequestsAtOnceThanAskedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var targets []string
	for _, name := range []string{"a", "b", "c"} {
		w.add(gcp.RunJob, name, "us-east1")
		targets = append(targets, "{resource: job/"+name+", tags: {env: prod}}")
	}
	w.targets(targets...)
	var now atomic.Int32
	w.GCPTap.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		assert.LessOrEqual(t, now.Add(1), int32(3))
		time.Sleep(time.Millisecond)
		now.Add(-1)
		next.ServeHTTP(rw, r)
	})

	w.diff("--concurrency", "3").Expect(2)
}

func TestALargeFleetWaitsOutTheQuota(t *testing.T) {
	t.Parallel()
	const size, allowance = 2000, 600
	w := newWorld(t)
	vms := w.fleet(size, "env/prod")
	w.targets(fleetTarget)
	// A window ends once it has refused a request for every worker, so the quota bites on a machine of any speed.
	var refusals atomic.Int64
	start := time.Now()
	w.GCP.Configure(func(o *gcp.Options) {
		o.Quota = gcp.Quota{Reads: allowance, Writes: allowance}
		o.Now = func() time.Time {
			return start.Add(time.Duration(refusals.Load()/provider.DefaultConcurrency) * time.Minute)
		}
	})
	w.GCPTap.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(refusalCounter{rw, &refusals}, r)
	})

	summary := w.apply().Expect(0).Document().Summary

	assert.Equal(t, size, summary.Add)
	assert.GreaterOrEqual(t, refusals.Load(), int64(2*size/allowance*provider.DefaultConcurrency))
	for _, vm := range vms {
		w.requireTags(vm, "env/prod", "owner/sre")
	}
}

type refusalCounter struct {
	http.ResponseWriter
	count *atomic.Int64
}

func (c refusalCounter) WriteHeader(status int) {
	if status == http.StatusTooManyRequests {
		c.count.Add(1)
	}
	c.ResponseWriter.WriteHeader(status)
}

// distantWorld answers each call after 50 ms, and is used with the default pauses.
func distantWorld(b *testing.B) *world {
	w := newWorld(b)
	w.Setenv("TAGROLL_RETRY_DELAY", "")
	w.targets(fleetTarget)
	w.GCPTap.Intercept(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		time.Sleep(50 * time.Millisecond)
		next.ServeHTTP(rw, r)
	})
	return w
}

func eachConcurrency(b *testing.B, run func(b *testing.B, concurrency string)) {
	for _, n := range []int{8, 16, provider.DefaultConcurrency, 64} {
		b.Run(fmt.Sprint("concurrency=", n), func(b *testing.B) { run(b, strconv.Itoa(n)) })
	}
}

func BenchmarkDiffFleet(b *testing.B) {
	eachConcurrency(b, func(b *testing.B, concurrency string) {
		w := distantWorld(b)
		w.fleet(fleetSize, "env/prod", "owner/sre")
		for b.Loop() {
			w.diff("--concurrency", concurrency).Expect(0)
		}
	})
}

func BenchmarkBindFleet(b *testing.B) {
	eachConcurrency(b, func(b *testing.B, concurrency string) {
		w := distantWorld(b)
		w.GCP.Configure(func(o *gcp.Options) { o.OperationTime = 100 * time.Millisecond })
		vms := w.fleet(fleetSize, "env/prod")
		for b.Loop() {
			w.apply("--concurrency", concurrency).Expect(0)
			for _, vm := range vms {
				require.NoError(b, w.GCP.Unbind(vm, org+"/owner/sre"))
			}
		}
	})
}

// BenchmarkQuota runs GCP's quota a hundred times faster: 600 calls in 600 ms. Its floor is 1.8 s.
func BenchmarkQuota(b *testing.B) {
	const size = 2000
	w := newWorld(b)
	w.fleet(size, "env/prod", "owner/sre")
	w.targets(fleetTarget)
	w.GCP.Configure(func(o *gcp.Options) { o.Quota = gcp.Quota{Reads: 600, Window: 600 * time.Millisecond} })
	for b.Loop() {
		w.diff().Expect(0)
	}
	b.ReportMetric(float64(len(w.GCPTap.Take()))/float64(b.N)-size, "extra-requests/op")
}
