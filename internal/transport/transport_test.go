package transport

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// server answers with each handler in turn, then with the last for ever, and keeps the bodies that it got.
type server struct {
	*httptest.Server
	mu     sync.Mutex
	bodies []string
}

func serve(t *testing.T, handlers ...http.HandlerFunc) *server {
	t.Helper()
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		handler := handlers[min(len(s.bodies), len(handlers)-1)]
		s.bodies = append(s.bodies, string(body))
		s.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) received() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bodies)
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		fmt.Fprint(w, http.StatusText(code))
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func cutShort(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "100")
	fmt.Fprint(w, `{"users": [`)
}

func quick(options Options) *Transport {
	options.RetryDelay = time.Microsecond
	return New(options)
}

func send(ctx context.Context, t *Transport, method, address, body string) (reply, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	req.Header.Set("X-Auth-Token", "hunter2")
	resp, err := (&http.Client{Transport: t}).Do(req)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	text, err := io.ReadAll(resp.Body)
	return reply{status: resp.StatusCode, header: resp.Header, body: text}, err
}

func TestStatusesAreTriedAsOftenAsTheyDeserve(t *testing.T) {
	for code, tries := range map[int]int{200: 1, 300: 1, 400: 1, 401: 1, 403: 1, 404: 1, 409: 1, 501: 1, 500: 7, 502: 7, 503: 7, 504: 7} {
		s := serve(t, status(code))
		got, err := send(t.Context(), quick(Options{}), http.MethodGet, s.URL, "")
		require.NoError(t, err)
		assert.Equal(t, code, got.status)
		assert.Equal(t, http.StatusText(code), string(got.body))
		assert.Len(t, s.received(), tries, "status %d", code)
	}
}

func TestEveryTrySendsTheBody(t *testing.T) {
	s := serve(t, hangUp, status(503), status(429), cutShort, status(201))
	got, err := send(t.Context(), quick(Options{}), http.MethodPost, s.URL, "payload")
	require.NoError(t, err)
	assert.Equal(t, http.StatusCreated, got.status)
	assert.Equal(t, slices.Repeat([]string{"payload"}, 5), s.received())
}

func TestABrokenReplyIsNeverGivenAsAnAnswer(t *testing.T) {
	for _, handler := range []http.HandlerFunc{hangUp, cutShort} {
		s := serve(t, handler)
		_, err := send(t.Context(), quick(Options{}), http.MethodGet, s.URL, "")
		require.ErrorContains(t, err, "the connection broke")
		assert.Len(t, s.received(), 7)
	}
}

func TestTheTimeoutCoversTheBody(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	_, err := send(t.Context(), quick(Options{Timeout: 20 * time.Millisecond}), http.MethodGet, s.URL, "")
	require.ErrorContains(t, err, "no answer within 20ms (--timeout)")
}

func TestQuotaAndBusyAreWaitedOut(t *testing.T) {
	var waits []string
	transport := quick(Options{
		OnQuota: func(host string) { waits = append(waits, host) },
		Busy:    func(code int, body []byte) bool { return code == http.StatusConflict && string(body) == "Conflict" },
	})
	s := serve(t, append(slices.Repeat([]http.HandlerFunc{status(429), status(409)}, 12), status(400))...)
	got, err := send(t.Context(), transport, http.MethodPut, s.URL, "")
	require.NoError(t, err)
	assert.Equal(t, http.StatusBadRequest, got.status)
	assert.Len(t, s.received(), 25)
	assert.Equal(t, slices.Repeat([]string{s.Listener.Addr().String()}, 12), waits)
}

func TestOnce(t *testing.T) {
	s := serve(t, status(503), status(200))
	got, err := send(Once(t.Context()), quick(Options{}), http.MethodGet, s.URL, "")
	require.NoError(t, err)
	assert.Equal(t, http.StatusServiceUnavailable, got.status)
	assert.Len(t, s.received(), 1)
}

func TestCancellingEndsAReadUnderWay(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := serve(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	_, err := send(ctx, quick(Options{}), http.MethodGet, s.URL, "")
	require.ErrorIs(t, err, context.Canceled)
	assert.Len(t, s.received(), 1)
}

func TestCancellingAWriteLetsItsTryFinishAndStartsNoOther(t *testing.T) {
	for code, inDoubt := range map[int]bool{http.StatusCreated: false, http.StatusTooManyRequests: false, http.StatusServiceUnavailable: true} {
		ctx, cancel := context.WithCancel(t.Context())
		s := serve(t, func(w http.ResponseWriter, r *http.Request) { cancel(); status(code)(w, r) })
		writing, attempts := ForWrite(ctx)
		got, err := send(writing, quick(Options{}), http.MethodPut, s.URL, "")
		require.NoError(t, err)
		assert.Equal(t, code, got.status)
		assert.Equal(t, inDoubt, attempts.MayHaveLanded())
		assert.Len(t, s.received(), 1)
	}
}

func TestACancelledWriteIsNotSent(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := serve(t, status(201))
	for range 20 {
		writing, attempts := ForWrite(ctx)
		_, err := send(writing, quick(Options{}), http.MethodPut, s.URL, "")
		require.ErrorIs(t, err, context.Canceled)
		assert.False(t, attempts.MayHaveLanded())
	}
	assert.Empty(t, s.received())
}

func TestAttemptsRememberAnEarlierTry(t *testing.T) {
	for name, c := range map[string]struct {
		first      http.HandlerFunc
		lost, late bool
	}{
		"refusal":         {first: status(403)},
		"quota":           {first: status(429)},
		"server error":    {first: status(500), lost: true},
		"hang-up":         {first: hangUp, lost: true},
		"gateway timeout": {first: status(504), lost: true, late: true},
	} {
		writing, attempts := ForWrite(t.Context())
		_, err := send(writing, quick(Options{}), http.MethodDelete, serve(t, c.first, status(404)).URL, "")
		require.NoError(t, err)
		assert.Equal(t, c.lost, attempts.MayHaveLanded(), name)
		assert.Equal(t, c.late, attempts.MayStillLand(), name)
	}
}

func TestRedirectsAreRefused(t *testing.T) {
	elsewhere := serve(t, status(200))
	for _, code := range []int{301, 302, 303, 307, 308} {
		s := serve(t, http.RedirectHandler(elsewhere.URL+"/?access_token=hunter2", code).ServeHTTP)
		_, err := send(t.Context(), quick(Options{}), http.MethodPut, s.URL, "")
		require.ErrorContains(t, err, "follows no redirect")
		assert.NotContains(t, err.Error(), "hunter2")
		assert.Len(t, s.received(), 1)
	}
	assert.Empty(t, elsewhere.received())
}

func TestAnUntrustedCertificateIsNotRetried(t *testing.T) {
	s := httptest.NewUnstartedServer(status(200))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.StartTLS()
	defer s.Close()
	var debug bytes.Buffer
	_, err := send(t.Context(), quick(Options{Debug: log.New(&debug, "", 0)}), http.MethodGet, s.URL, "")
	var failure *Error
	require.ErrorAs(t, err, &failure)
	assert.True(t, failure.Untrusted)
	assert.Equal(t, 1, strings.Count(debug.String(), "\n"))

	got, err := send(t.Context(), quick(Options{TLS: s.Client().Transport.(*http.Transport).TLSClientConfig}), http.MethodGet, s.URL, "")
	require.NoError(t, err)
	assert.Equal(t, http.StatusOK, got.status)
}

func TestTheDebugLogHoldsNoSecret(t *testing.T) {
	s := serve(t, hangUp, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Subject-Token", "hunter2")
		fmt.Fprint(w, "hunter2")
	})
	var debug bytes.Buffer
	address := "http://me:hunter2@" + s.Listener.Addr().String() + "/v3?access_token=hunter2&client_secret=hunter2&Password=hunter2&pageToken=next"
	_, err := send(t.Context(), quick(Options{Debug: log.New(&debug, "", 0)}), http.MethodPost, address, `{"password": "hunter2"}`)
	require.NoError(t, err)
	assert.NotContains(t, debug.String(), "hunter2")
	assert.Equal(t, 2, strings.Count(debug.String(), "POST "+s.URL+"/v3?"))
	assert.Contains(t, debug.String(), "pageToken=next 200 ")
}

func TestAServerThatKeepsFailingIsNotWaitedOutForEachRequest(t *testing.T) {
	s, transport := serve(t, status(http.StatusInternalServerError)), quick(Options{})
	for range giveUpAfter + 1 {
		answer, err := send(t.Context(), transport, http.MethodGet, s.URL, "")
		require.NoError(t, err)
		require.Equal(t, http.StatusInternalServerError, answer.status)
	}
	assert.Len(t, s.received(), giveUpAfter*7+1)
}
