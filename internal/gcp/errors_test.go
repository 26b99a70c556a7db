package gcp

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARateLimitIsNoLastingRefusal(t *testing.T) {
	t.Parallel()
	req := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
	for reason, lasting := range map[string]bool{"rateLimitExceeded": false, "forbidden": true} {
		body := strings.NewReader(`{"error": {"message": "No.", "errors": [{"reason": "` + reason + `"}]}}`)
		assert.Equal(t, lasting, isLasting(readAPIError(req, &http.Response{StatusCode: http.StatusForbidden, Body: io.NopCloser(body)})), reason)
	}
}
